#include "softdpu-guest/image.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <memory>

namespace softdpu::guest {
namespace {

namespace fs = std::filesystem;

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

la_ssize_t succeeded(la_ssize_t result, const Archive& handle, const std::string& action) {
    if (result >= 0) return result;
    throw std::runtime_error(
        fmt::format("cannot {}: {}", action, archive_error_string(handle.get())));
}

}  // namespace

void Image::add(const Path& path, Entry entry) {
    const Path whole = fs::absolute(path).lexically_normal().relative_path();
    const Path name = whole.has_filename() ? whole : whole.parent_path();
    for (Path folder = name.parent_path(); !folder.empty(); folder = folder.parent_path())
        entries_.try_emplace(folder, Entry{S_IFDIR | 0755, {}});
    if (!name.empty()) entries_.insert_or_assign(name, std::move(entry));
}

void Image::add_folder(const Path& path) {
    add(path, {S_IFDIR | 0755, {}});
}

void Image::add_file(const Path& path, std::string contents, mode_t mode) {
    add(path, {S_IFREG | mode, std::move(contents)});
}

void Image::add_link(const Path& path, const Path& target) {
    add(path, {S_IFLNK | 0777, target});
}

void Image::copy_file(const Path& path) {
    const auto there = entries_.find(fs::absolute(path).lexically_normal().relative_path());
    if (there != entries_.end() && S_ISREG(there->second.mode)) return;
    const uint64_t size = fs::file_size(path);
    if (size > room_) {
        throw std::runtime_error(fmt::format(
            "{} does not fit: files may take a quarter of the guest's memory; raise --memory",
            path.string()));
    }
    room_ -= size;
    add_file(path, read_file(path), static_cast<mode_t>(fs::status(path).permissions()));
}

void Image::copy(const Path& path) {
    if (fs::is_directory(path)) {
        add_folder(path);
        for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
            if (entry.is_symlink()) {
                add_link(entry, fs::read_symlink(entry));
            } else if (entry.is_directory() || entry.is_regular_file()) {
                copy(entry);
            }
        }
        return;
    }
    if (!fs::is_regular_file(path))
        throw std::runtime_error(path.string() + " is neither a file nor a folder");
    copy_file(path);
    for (const Path& library : libraries_of(fs::absolute(path))) copy_file(library);
}

Fd Image::pack() const {
    const std::string action = "make the guest's image";
    Fd file(checked(memfd_create("softdpu-guest-image", 0), action));
    const Archive writer(archive_write_new(), archive_free);
    archive_write_set_format_cpio_newc(writer.get());
    succeeded(archive_write_open_fd(writer.get(), file.get()), writer, action);
    for (const auto& [path, entry] : entries_) {
        const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> header(
            archive_entry_new(), archive_entry_free);
        const size_t size = S_ISREG(entry.mode) ? entry.contents.size() : 0;
        archive_entry_set_pathname(header.get(), path.c_str());
        archive_entry_set_mode(header.get(), entry.mode);
        archive_entry_set_nlink(header.get(), 1);
        archive_entry_set_size(header.get(), static_cast<la_int64_t>(size));
        if (S_ISLNK(entry.mode)) archive_entry_set_symlink(header.get(), entry.contents.c_str());
        succeeded(archive_write_header(writer.get(), header.get()), writer, action);
        succeeded(archive_write_data(writer.get(), entry.contents.data(), size), writer, action);
    }
    succeeded(archive_write_close(writer.get()), writer, action);
    return file;
}

std::string read_module(const Path& path) {
    const std::string action = "read " + path.string();
    std::array<char, 65536> block{};
    const Archive reader(archive_read_new(), archive_free);
    archive_read_support_filter_all(reader.get());
    archive_read_support_format_raw(reader.get());
    archive_entry* header = nullptr;
    succeeded(archive_read_open_filename(reader.get(), path.c_str(), block.size()), reader, action);
    succeeded(archive_read_next_header(reader.get(), &header), reader, action);
    std::string contents;
    while (const la_ssize_t count = succeeded(
               archive_read_data(reader.get(), block.data(), block.size()), reader, action))
        contents.append(block.data(), static_cast<size_t>(count));
    return contents;
}

}  // namespace softdpu::guest
