/* A marker: softdpu/release.h chooses release 2.9 when it can find this file. */
