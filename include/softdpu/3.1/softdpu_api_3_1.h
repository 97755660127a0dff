/* A marker: softdpu/release.h chooses release 3.1 when it can find this file. */
