/* FlexIO versions as numbers that can be compared. */
#ifndef SOFTDPU_FLEXIO_DEV_VER_H
#define SOFTDPU_FLEXIO_DEV_VER_H

#define FLEXIO_DEV_VER(major, minor, patch) (((major) << 16) | ((minor) << 8) | (patch))

#endif
