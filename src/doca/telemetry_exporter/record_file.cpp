#include "doca/telemetry_exporter/record_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/fork.hpp"
#include "diag/json.hpp"
#include "diag/rules/telemetry.hpp"
#include "doca/telemetry_exporter/values.hpp"
#include "lab/directory.hpp"
#include "lab/settings.hpp"

namespace softdpu::doca::telemetry {
namespace {

struct OpenFiles {
    std::mutex mutex;
    std::vector<std::weak_ptr<RecordFile>> all;
};
PerProcess<OpenFiles> open_files;

[[gnu::destructor]] void finish_files_at_exit() {
    OpenFiles* files = open_files.find();
    if (files == nullptr) return;
    if (const auto lock = lock_if_possible(files->mutex)) {
        for (const auto& entry : files->all) {
            if (const auto file = entry.lock()) file->finish();
        }
    }
}

// The lines hold the text itself, so a file's name need only resemble it.
std::string name_part(std::string_view text) {
    std::string part(text.substr(0, 64));
    std::ranges::replace_if(
        part, [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '_');
    return part;
}

// The default folder is never made, because it would be in the way of `softdpu link`.
std::string choose_folder(const std::string& root, diag::Subject subject) {
    if (root != default_data_root || access(default_data_root, W_OK) == 0) return root;
    std::string folder = lab::Directory(lab::settings().lab).path() + "/telemetry";
    diag::report({diag::telemetry_folder, fmt::format("the files, in JSON Lines, go to {}", folder),
                  diag::current_call.site, subject});
    return folder;
}

}  // namespace

std::shared_ptr<RecordFile> RecordFile::open(const Options& options, const Origin& origin,
                                             diag::Subject subject) {
    if (!options.writes_files) return nullptr;
    auto file = std::make_shared<RecordFile>(options, origin, subject);
    OpenFiles& files = open_files.get();
    const std::lock_guard lock(files.mutex);
    std::erase_if(files.all, [](const auto& entry) { return entry.expired(); });
    files.all.push_back(file);
    return file;
}

RecordFile::RecordFile(Options options, const Origin& origin, diag::Subject subject)
    : options_(std::move(options)),
      subject_(subject),
      epoch_(fork_epoch),
      line_start_(fmt::format(R"({{"schema":{},"source":{},"tag":{},)",
                              diag::json_quoted(origin.schema), diag::json_quoted(origin.id),
                              diag::json_quoted(origin.tag))) {
    const auto folder = std::filesystem::absolute(choose_folder(options_.data_root, subject));
    std::filesystem::create_directories(folder);
    path_start_ =
        folder / fmt::format("{}_{}_", name_part(origin.tag.empty() ? origin.schema : origin.tag),
                             name_part(origin.id));
    begin_file();
}

RecordFile::~RecordFile() {
    finish();
}

void RecordFile::format(std::string& lines, std::string_view members) const {
    lines.append(line_start_).append(members).append("}\n");
}

bool RecordFile::add(std::string_view lines, uint64_t weight) {
    const std::lock_guard lock(mutex_);
    if (weight_ + weight > options_.buffer_bytes && !write_buffer()) return false;
    buffer_ += lines;
    weight_ += weight;
    if (weight_ >= options_.buffer_bytes) write_buffer();
    return true;
}

bool RecordFile::add_record(std::string_view members) {
    std::string line;
    format(line, members);
    return add(line, members.size());
}

bool RecordFile::flush() {
    const std::lock_guard lock(mutex_);
    return write_buffer();
}

void RecordFile::finish() {
    if (epoch_ != fork_epoch) return;  // The parent writes what was buffered at the fork.
    const auto lock = lock_if_possible(mutex_);
    if (!lock || write_buffer()) return;
    diag::report(
        {diag::telemetry_lost,
         fmt::format("{} records are lost: {}", std::ranges::count(buffer_, '\n'), obstacle_),
         diag::current_call.site, subject_});
    buffer_.clear();
}

// Names rise with time, so that they sort in the order of the records.
void RecordFile::begin_file() {
    for (;;) {
        file_stamp_ = std::max(file_stamp_ + 1, timestamp_now());
        std::string path = fmt::format("{}{}.jsonl", path_start_, file_stamp_);
        Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666));
        if (!file && errno == EEXIST) continue;
        if (!file) throw_errno("create " + path);
        file_ = std::move(file);
        path_ = std::move(path);
        file_bytes_ = 0;
        file_begun_ = Clock::now();
        return;
    }
}

// As many lines as fit the file, and at least one.
void RecordFile::write_some() {
    const size_t first_line = buffer_.find('\n') + 1;
    const auto age = static_cast<uint64_t>((Clock::now() - file_begun_) / 1us);
    const bool spent =
        file_bytes_ + first_line > options_.file_bytes || age > options_.file_microseconds;
    if ((spent && file_bytes_ != 0) || file_.get() < 0) begin_file();

    const size_t room = std::max(options_.file_bytes - file_bytes_, first_line);
    const size_t length = buffer_.rfind('\n', room - 1) + 1;
    if (!write_all(file_.get(), std::string_view(buffer_).substr(0, length))) {
        const int error = errno;
        if (ftruncate(file_.get(), static_cast<off_t>(file_bytes_)) != 0) file_.reset();
        errno = error;
        throw_errno("write " + path_);
    }
    file_bytes_ += length;
    buffer_.erase(0, length);
}

bool RecordFile::write_buffer() {
    try {
        while (!buffer_.empty()) write_some();
    } catch (const std::system_error& error) {
        if (std::exchange(obstacle_, error.what()).empty()) {
            diag::report({diag::system_failure,
                          fmt::format("{}; the records stay in the buffer", obstacle_),
                          diag::current_call.site, subject_, diag::Severity::warning});
        }
        return false;
    }
    obstacle_.clear();
    weight_ = 0;
    return true;
}

}  // namespace softdpu::doca::telemetry
