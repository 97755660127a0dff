// FUSE's operations. Each returns the length of its reply's body, or minus an errno.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "virtiofs.h"

// The host's root must not leave a set-user-ID program on this machine.
enum { MODE_BITS = 01777 };
enum { OPEN_FLAGS = O_ACCMODE | O_TRUNC | O_SYNC | O_DSYNC };

/// A request whose lengths, names and node have been checked.
struct call {
    struct folder* folder;
    uint64_t id;
    int node;
    int file;        // The open file that it names, if its operation always does.
    const void* in;  // Its structure.
    const char* names[2];
    const char* data;  // What follows those.
    size_t data_length;
    void* out;
    size_t room;
};

static long outcome(long result) {
    return result < 0 ? -errno : result;
}

static mode_t type_of(const struct call* call) {
    return call->folder->entries[call->node].type;
}

static long do_init(const struct call* call) {
    const struct fuse_init_in* in = call->in;
    if (in->major != FUSE_KERNEL_VERSION) return -EPROTO;
    *(struct fuse_init_out*)call->out = (struct fuse_init_out){
        .major = FUSE_KERNEL_VERSION,
        .minor = 31,  // The first with virtio-fs.
        .max_readahead = in->max_readahead,
        .flags = in->flags & (FUSE_ASYNC_READ | FUSE_BIG_WRITES | FUSE_AUTO_INVAL_DATA |
                              FUSE_ASYNC_DIO | FUSE_PARALLEL_DIROPS | FUSE_MAX_PAGES),
        .max_write = MAX_DATA,
        .time_gran = 1,
        .max_pages = MAX_PAGES};
    return sizeof(struct fuse_init_out);
}

static long do_destroy(const struct call* call) {
    forget_all(call->folder);
    return 0;
}

static long do_forget(const struct call* call) {
    forget_node(call->folder, call->id, ((const struct fuse_forget_in*)call->in)->nlookup);
    return 0;
}

static long do_batch_forget(const struct call* call) {
    const struct fuse_batch_forget_in* in = call->in;
    const struct fuse_forget_one* nodes = (const void*)call->data;
    for (size_t i = 0; i < in->count && i < call->data_length / sizeof *nodes; ++i)
        forget_node(call->folder, nodes[i].nodeid, nodes[i].nlookup);
    return 0;
}

static long do_lookup(const struct call* call) {
    const int result = look_up(call->folder, call->node, call->names[0], call->out);
    return result < 0 ? result : (long)sizeof(struct fuse_entry_out);
}

/// Answers a request that has tried to make its first name.
static long made(const struct call* call, int result) {
    return result < 0 ? -errno : do_lookup(call);
}

static long do_getattr(const struct call* call) {
    struct fuse_attr_out* out = call->out;
    *out = (struct fuse_attr_out){.attr_valid = 1};
    const int result = describe(call->node, &out->attr);
    return result < 0 ? result : (long)sizeof *out;
}

static struct timespec time_to_set(uint32_t valid, uint32_t set, uint32_t now, uint64_t seconds,
                                   uint32_t nanoseconds) {
    if ((valid & now) != 0) return (struct timespec){.tv_nsec = UTIME_NOW};
    if ((valid & set) == 0) return (struct timespec){.tv_nsec = UTIME_OMIT};
    return (struct timespec){(time_t)seconds, nanoseconds};
}

static long do_setattr(const struct call* call) {
    const struct fuse_setattr_in* in = call->in;
    const struct node_path path = path_of(call->node);
    const int file = (in->valid & FATTR_FH) != 0 ? find_open_file(call->folder, in->fh) : -1;
    if ((in->valid & FATTR_MODE) != 0 && S_ISLNK(type_of(call))) return -EOPNOTSUPP;
    if ((in->valid & FATTR_SIZE) != 0 && !S_ISREG(type_of(call))) return -EINVAL;

    const uid_t user = (in->valid & FATTR_UID) != 0 ? in->uid : (uid_t)-1;
    const gid_t group = (in->valid & FATTR_GID) != 0 ? in->gid : (gid_t)-1;
    const struct timespec times[] = {
        time_to_set(in->valid, FATTR_ATIME, FATTR_ATIME_NOW, in->atime, in->atimensec),
        time_to_set(in->valid, FATTR_MTIME, FATTR_MTIME_NOW, in->mtime, in->mtimensec)};
    int result = 0;
    if ((in->valid & FATTR_MODE) != 0) result = chmod(path.text, in->mode & MODE_BITS);
    if (result == 0 && (in->valid & (FATTR_UID | FATTR_GID)) != 0)
        result = fchownat(call->node, "", user, group, AT_EMPTY_PATH);
    if (result == 0 && (in->valid & FATTR_SIZE) != 0)
        result =
            file >= 0 ? ftruncate(file, (off_t)in->size) : truncate(path.text, (off_t)in->size);
    if (result == 0) result = utimensat(AT_FDCWD, path.text, times, 0);
    return result < 0 ? -errno : do_getattr(call);
}

static long do_readlink(const struct call* call) {
    return outcome(readlinkat(call->node, "", call->out, call->room));
}

// The target is only text to us. The host resolves it in its own tree.
static long do_symlink(const struct call* call) {
    if (memchr(call->data, '\0', call->data_length) == NULL) return -EINVAL;
    return made(call, symlinkat(call->data, call->node, call->names[0]));
}

static long do_mknod(const struct call* call) {
    const mode_t mode = ((const struct fuse_mknod_in*)call->in)->mode;
    if (!S_ISREG(mode) && !S_ISFIFO(mode) && !S_ISSOCK(mode)) return -EPERM;
    return made(call, mknodat(call->node, call->names[0], mode & (S_IFMT | MODE_BITS), 0));
}

static long do_mkdir(const struct call* call) {
    const mode_t mode = ((const struct fuse_mkdir_in*)call->in)->mode;
    return made(call, mkdirat(call->node, call->names[0], mode & MODE_BITS));
}

static long do_link(const struct call* call) {
    const int old = find_node(call->folder, ((const struct fuse_link_in*)call->in)->oldnodeid);
    if (old < 0) return old;
    return made(call,
                linkat(AT_FDCWD, path_of(old).text, call->node, call->names[0], AT_SYMLINK_FOLLOW));
}

static long do_unlink(const struct call* call) {
    return outcome(unlinkat(call->node, call->names[0], 0));
}

static long do_rmdir(const struct call* call) {
    return outcome(unlinkat(call->node, call->names[0], AT_REMOVEDIR));
}

static long rename_into(const struct call* call, uint64_t target_id, unsigned flags) {
    const int target = find_node(call->folder, target_id);
    if (target < 0) return target;
    if ((flags & ~(unsigned)(RENAME_NOREPLACE | RENAME_EXCHANGE)) != 0) return -EINVAL;
    return outcome(renameat2(call->node, call->names[0], target, call->names[1], flags));
}

static long do_rename(const struct call* call) {
    return rename_into(call, ((const struct fuse_rename_in*)call->in)->newdir, 0);
}

static long do_rename2(const struct call* call) {
    const struct fuse_rename2_in* in = call->in;
    return rename_into(call, in->newdir, in->flags);
}

static long open_node(struct folder* folder, int node, uint32_t flags, struct fuse_open_out* out) {
    const mode_t type = folder->entries[node].type;
    if (!S_ISREG(type) && !S_ISDIR(type)) return S_ISLNK(type) ? -ELOOP : -EACCES;
    const int file =
        keep_open(folder, open(path_of(node).text, (int)(flags & OPEN_FLAGS) | O_CLOEXEC), out);
    return file < 0 ? file : (long)sizeof *out;
}

static long do_open(const struct call* call) {
    const uint32_t flags = ((const struct fuse_open_in*)call->in)->flags;
    return open_node(call->folder, call->node, flags, call->out);
}

// O_EXCL follows no link, and opens nothing that was there, which might be a device.
static long do_create(const struct call* call) {
    const struct fuse_create_in* in = call->in;
    struct fuse_entry_out* entry = call->out;
    struct fuse_open_out* opened = (void*)(entry + 1);
    const int flags = (int)(in->flags & OPEN_FLAGS) | O_CREAT | O_EXCL | O_CLOEXEC;
    const int file = keep_open(
        call->folder, openat(call->node, call->names[0], flags, in->mode & MODE_BITS), opened);
    if (file < 0 && (file != -EEXIST || (in->flags & O_EXCL) != 0)) return file;
    long result = do_lookup(call);
    if (result < 0 && file >= 0) close_entry(call->folder, file);
    if (result >= 0 && file < 0) {
        result = open_node(call->folder, find_node(call->folder, entry->nodeid), in->flags, opened);
        if (result < 0) forget_node(call->folder, entry->nodeid, 1);
    }
    return result < 0 ? result : (long)(sizeof *entry + sizeof *opened);
}

static long do_read(const struct call* call) {
    const struct fuse_read_in* in = call->in;
    if (in->size > call->room) return -EINVAL;
    return outcome(pread(call->file, call->out, in->size, (off_t)in->offset));
}

static long do_write(const struct call* call) {
    const struct fuse_write_in* in = call->in;
    if (in->size > call->data_length) return -EINVAL;
    const ssize_t written = pwrite(call->file, call->data, in->size, (off_t)in->offset);
    if (written < 0) return -errno;
    *(struct fuse_write_out*)call->out = (struct fuse_write_out){.size = (uint32_t)written};
    return sizeof(struct fuse_write_out);
}

static long do_readdir(const struct call* call) {
    const struct fuse_read_in* in = call->in;
    const size_t room = in->size < call->room ? in->size : call->room;
    uint64_t listed[1024];
    if (lseek(call->file, (off_t)in->offset, SEEK_SET) < 0) return -errno;
    const ssize_t end = getdents64(call->file, listed, sizeof listed);
    if (end < 0) return -errno;
    size_t used = 0;
    for (size_t at = 0; at < (size_t)end;) {
        const struct dirent64* ours = (const void*)((const char*)listed + at);
        const struct fuse_dirent theirs = {ours->d_ino, (uint64_t)ours->d_off,
                                           (uint32_t)strlen(ours->d_name), ours->d_type};
        const size_t size = FUSE_DIRENT_SIZE(&theirs);
        if (size > room - used) break;
        char* place = memset((char*)call->out + used, 0, size);
        memcpy(place, &theirs, FUSE_NAME_OFFSET);
        memcpy(place + FUSE_NAME_OFFSET, ours->d_name, theirs.namelen);
        used += size;
        at += ours->d_reclen;
    }
    return (long)used;
}

static long do_fsync(const struct call* call) {
    return outcome(fsync(call->file));
}

static long do_fallocate(const struct call* call) {
    const struct fuse_fallocate_in* in = call->in;
    return outcome(fallocate(call->file, (int)in->mode, (off_t)in->offset, (off_t)in->length));
}

static long do_release(const struct call* call) {
    close_entry(call->folder, call->file);
    return 0;
}

static long do_statfs(const struct call* call) {
    struct statvfs about;
    if (fstatvfs(call->node, &about) != 0) return -errno;
    ((struct fuse_statfs_out*)call->out)->st = (struct fuse_kstatfs){about.f_blocks,
                                                                     about.f_bfree,
                                                                     about.f_bavail,
                                                                     about.f_files,
                                                                     about.f_ffree,
                                                                     (uint32_t)about.f_bsize,
                                                                     (uint32_t)about.f_namemax,
                                                                     (uint32_t)about.f_frsize};
    return sizeof(struct fuse_statfs_out);
}

// The host stops asking for any other, such as FLUSH and GETXATTR, once it has had ENOSYS.
static const struct operation {
    long (*run)(const struct call* call);
    size_t in_size;
    unsigned names;
    bool on_file;  // Its structure begins with an open file's handle.
} operations[] = {
    [FUSE_INIT] = {do_init, offsetof(struct fuse_init_in, flags2)},
    [FUSE_DESTROY] = {do_destroy},
    [FUSE_FORGET] = {do_forget, sizeof(struct fuse_forget_in)},
    [FUSE_BATCH_FORGET] = {do_batch_forget, sizeof(struct fuse_batch_forget_in)},
    [FUSE_LOOKUP] = {do_lookup, 0, 1},
    [FUSE_GETATTR] = {do_getattr},
    [FUSE_SETATTR] = {do_setattr, sizeof(struct fuse_setattr_in)},
    [FUSE_READLINK] = {do_readlink},
    [FUSE_SYMLINK] = {do_symlink, 0, 1},
    [FUSE_MKNOD] = {do_mknod, sizeof(struct fuse_mknod_in), 1},
    [FUSE_MKDIR] = {do_mkdir, sizeof(struct fuse_mkdir_in), 1},
    [FUSE_LINK] = {do_link, sizeof(struct fuse_link_in), 1},
    [FUSE_UNLINK] = {do_unlink, 0, 1},
    [FUSE_RMDIR] = {do_rmdir, 0, 1},
    [FUSE_RENAME] = {do_rename, sizeof(struct fuse_rename_in), 2},
    [FUSE_RENAME2] = {do_rename2, sizeof(struct fuse_rename2_in), 2},
    [FUSE_CREATE] = {do_create, sizeof(struct fuse_create_in), 1},
    [FUSE_OPEN] = {do_open, sizeof(struct fuse_open_in)},
    [FUSE_OPENDIR] = {do_open, sizeof(struct fuse_open_in)},
    [FUSE_READ] = {do_read, sizeof(struct fuse_read_in), 0, true},
    [FUSE_READDIR] = {do_readdir, sizeof(struct fuse_read_in), 0, true},
    [FUSE_WRITE] = {do_write, sizeof(struct fuse_write_in), 0, true},
    [FUSE_FSYNC] = {do_fsync, sizeof(struct fuse_fsync_in), 0, true},
    [FUSE_FSYNCDIR] = {do_fsync, sizeof(struct fuse_fsync_in), 0, true},
    [FUSE_FALLOCATE] = {do_fallocate, sizeof(struct fuse_fallocate_in), 0, true},
    [FUSE_RELEASE] = {do_release, sizeof(struct fuse_release_in), 0, true},
    [FUSE_RELEASEDIR] = {do_release, sizeof(struct fuse_release_in), 0, true},
    [FUSE_STATFS] = {do_statfs},
};

static bool take_name(struct call* call, const char** name) {
    const size_t length = strnlen(call->data, call->data_length);
    if (length == call->data_length) return false;
    *name = call->data;
    call->data += length + 1;
    call->data_length -= length + 1;
    return length != 0 && strchr(*name, '/') == NULL && strcmp(*name, ".") != 0 &&
           strcmp(*name, "..") != 0;
}

static long run(struct call* call, uint32_t opcode) {
    if (opcode >= sizeof operations / sizeof *operations || operations[opcode].run == NULL)
        return -ENOSYS;
    const struct operation* operation = &operations[opcode];
    if (call->data_length < operation->in_size) return -EINVAL;
    call->in = call->data;
    call->data += operation->in_size;
    call->data_length -= operation->in_size;
    for (unsigned i = 0; i < operation->names; ++i) {
        if (!take_name(call, &call->names[i])) return -EINVAL;
    }
    call->node = find_node(call->folder, call->id != 0 ? call->id : FUSE_ROOT_ID);
    if (call->node < 0) return call->node;
    if (operation->on_file) call->file = find_open_file(call->folder, *(const uint64_t*)call->in);
    return call->file < 0 ? call->file : operation->run(call);
}

size_t answer(struct folder* folder, const void* request, size_t length, void* reply, size_t room) {
    const struct fuse_in_header* in = request;
    struct fuse_out_header* out = reply;
    if (length < sizeof *in) return 0;
    if (room > MAX_MESSAGE) room = MAX_MESSAGE;
    struct call call = {.folder = folder,
                        .id = in->nodeid,
                        .data = (const char*)(in + 1),
                        .data_length = length - sizeof *in,
                        .out = out + 1,
                        .room = room > sizeof *out ? room - sizeof *out : 0};
    long result = run(&call, in->opcode);
    if (room < sizeof *out) return 0;  // As for FORGET, which has no reply.
    if (result > (long)call.room) result = -EINVAL;
    *out =
        (struct fuse_out_header){.len = (uint32_t)(sizeof *out + (result > 0 ? (size_t)result : 0)),
                                 .error = result < 0 ? (int32_t)result : 0,
                                 .unique = in->unique};
    return out->len;
}
