// The files and folders that the host knows. Each is an O_PATH descriptor.
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "virtiofs.h"

enum { MAX_DESCRIPTORS = 1 << 20 };

// The host may cache for this many seconds what it was told.
enum { VALID_SECONDS = 1 };

static int compare_inodes(const void* one, const void* other) {
    const struct descriptor *a = one, *b = other;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static int add_entry(struct folder* folder, int fd, struct descriptor entry) {
    if ((size_t)fd >= folder->capacity) {
        close(fd);
        return -EMFILE;
    }
    folder->entries[fd] = entry;
    if ((size_t)fd >= folder->end) folder->end = (size_t)fd + 1;
    return fd;
}

/// Takes over `fd`, and returns the descriptor of its node.
static int add_node(struct folder* folder, int fd) {
    struct stat about;
    if (fd < 0) return -errno;
    if (fstat(fd, &about) != 0) {
        close(fd);
        return -EIO;
    }
    fd =
        add_entry(folder, fd,
                  (struct descriptor){NODE, about.st_mode & S_IFMT, about.st_dev, about.st_ino, 0});
    if (fd < 0) return fd;
    struct descriptor** found =
        tsearch(&folder->entries[fd], &folder->nodes_by_inode, compare_inodes);
    if (found == NULL || *found != &folder->entries[fd]) {
        folder->entries[fd].kind = UNUSED;
        close(fd);
    }
    if (found == NULL) return -ENOMEM;
    ++(*found)->lookups;
    return (int)(*found - folder->entries);
}

int open_folder(struct folder* folder, const char* path) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return -errno;
    limit.rlim_cur = limit.rlim_max < MAX_DESCRIPTORS ? limit.rlim_max : MAX_DESCRIPTORS;
    setrlimit(RLIMIT_NOFILE, &limit);

    // An eighth is left for the SDK, so that a host with too many files gets an error.
    *folder = (struct folder){.capacity = limit.rlim_cur - limit.rlim_cur / 8};
    folder->entries = calloc(folder->capacity, sizeof *folder->entries);
    if (folder->entries == NULL) return -ENOMEM;
    folder->root = add_node(folder, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
    return folder->root;
}

void close_entry(struct folder* folder, int fd) {
    struct descriptor* entry = &folder->entries[fd];
    if (entry->kind == NODE) tdelete(entry, &folder->nodes_by_inode, compare_inodes);
    if (entry->kind != UNUSED) close(fd);
    entry->kind = UNUSED;
}

void forget_all(struct folder* folder) {
    for (int fd = 0; (size_t)fd < folder->end; ++fd) {
        if (fd != folder->root) close_entry(folder, fd);
    }
}

void close_folder(struct folder* folder) {
    forget_all(folder);
    close_entry(folder, folder->root);
    free(folder->entries);
}

// Descriptor 1 is our standard output, so FUSE's number for the root is free.
int find_node(const struct folder* folder, uint64_t id) {
    if (id == FUSE_ROOT_ID) return folder->root;
    return id < folder->end && folder->entries[id].kind == NODE ? (int)id : -ESTALE;
}

int find_open_file(const struct folder* folder, uint64_t handle) {
    return handle < folder->end && folder->entries[handle].kind == OPEN_FILE ? (int)handle : -EBADF;
}

void forget_node(struct folder* folder, uint64_t id, uint64_t lookups) {
    const int node = find_node(folder, id);
    if (node < 0 || node == folder->root) return;
    if (lookups < folder->entries[node].lookups) {
        folder->entries[node].lookups -= lookups;
    } else {
        close_entry(folder, node);
    }
}

int describe(int node, struct fuse_attr* attributes) {
    struct stat about;
    if (fstat(node, &about) != 0) return -errno;
    *attributes = (struct fuse_attr){.ino = about.st_ino,
                                     .size = (uint64_t)about.st_size,
                                     .blocks = (uint64_t)about.st_blocks,
                                     .atime = (uint64_t)about.st_atim.tv_sec,
                                     .mtime = (uint64_t)about.st_mtim.tv_sec,
                                     .ctime = (uint64_t)about.st_ctim.tv_sec,
                                     .atimensec = (uint32_t)about.st_atim.tv_nsec,
                                     .mtimensec = (uint32_t)about.st_mtim.tv_nsec,
                                     .ctimensec = (uint32_t)about.st_ctim.tv_nsec,
                                     .mode = about.st_mode,
                                     .nlink = (uint32_t)about.st_nlink,
                                     .uid = about.st_uid,
                                     .gid = about.st_gid,
                                     .rdev = (uint32_t)about.st_rdev,
                                     .blksize = (uint32_t)about.st_blksize};
    return 0;
}

int look_up(struct folder* folder, int parent, const char* name, struct fuse_entry_out* entry) {
    const int node = add_node(folder, openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (node < 0) return node;
    *entry = (struct fuse_entry_out){.nodeid = node == folder->root ? FUSE_ROOT_ID : (uint64_t)node,
                                     .entry_valid = VALID_SECONDS,
                                     .attr_valid = VALID_SECONDS};
    return describe(node, &entry->attr);
}

int keep_open(struct folder* folder, int file, struct fuse_open_out* opened) {
    file = file < 0 ? -errno : add_entry(folder, file, (struct descriptor){.kind = OPEN_FILE});
    *opened = (struct fuse_open_out){.fh = (uint64_t)file};
    return file;
}

struct node_path path_of(int node) {
    struct node_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", node);
    return path;
}
