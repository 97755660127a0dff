/* A marker: softdpu/release.h chooses release 3.3 when it can find this file. */
