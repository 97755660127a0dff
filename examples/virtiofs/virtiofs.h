// A FUSE server for one folder.
//
// Nothing that the host sends leads out of the folder. It never sends a path: only a node that we
// gave it, and one name in that node. A name may not be "..", nor hold a slash. We follow no
// symbolic link, and open only regular files and folders.
#ifndef VIRTIOFS_H
#define VIRTIOFS_H

#include <linux/fuse.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

enum {
    MAX_PAGES = 256,
    MAX_DATA = MAX_PAGES * 4096,
    MAX_MESSAGE = MAX_DATA + 4096,
};

/// What a descriptor of ours is to the host, which knows it by its number.
struct descriptor {
    enum { UNUSED, NODE, OPEN_FILE } kind;
    mode_t type;
    dev_t device;
    ino_t inode;
    uint64_t lookups;  // How often the host has been given the node, and has yet to forget it.
};

struct folder {
    int root;
    struct descriptor* entries;  // By descriptor.
    size_t capacity;
    size_t end;  // No entry from here on is in use.
    void* nodes_by_inode;
};

// nodes.c. A result of type int is a descriptor or 0, or else minus an errno.
int open_folder(struct folder* folder, const char* path);
void close_folder(struct folder* folder);

/// The host has gone or unmounted.
void forget_all(struct folder* folder);
void forget_node(struct folder* folder, uint64_t id, uint64_t lookups);
int find_node(const struct folder* folder, uint64_t id);
int find_open_file(const struct folder* folder, uint64_t handle);
int look_up(struct folder* folder, int parent, const char* name, struct fuse_entry_out* entry);
int describe(int node, struct fuse_attr* attributes);

/// Gives the host `file`, which is a descriptor or -1 with errno set.
int keep_open(struct folder* folder, int file, struct fuse_open_out* opened);
void close_entry(struct folder* folder, int fd);

/// A path that leads to the node itself, wherever it has been moved, and even if it is a link.
struct node_path {
    char text[32];
};
struct node_path path_of(int node);

// operations.c
/// Both are aligned, and `reply` has MAX_MESSAGE bytes. Returns how many of them are the answer.
size_t answer(struct folder* folder, const void* request, size_t length, void* reply, size_t room);

#endif
