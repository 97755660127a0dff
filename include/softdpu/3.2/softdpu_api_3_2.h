/* A marker: softdpu/release.h chooses release 3.2 when it can find this file. */
