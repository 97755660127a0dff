// A source's files: JSON Lines, buffered, and begun anew when one is too large or too old.
#pragma once

#include <memory>
#include <mutex>

#include "base/fd.hpp"
#include "base/wait.hpp"
#include "diag/finding.hpp"
#include "doca/telemetry_exporter/options.hpp"

namespace softdpu::doca::telemetry {

/// Any thread may use it. A file only ever holds whole lines.
class RecordFile {
public:
    /// Null unless `options` ask for files. What is still buffered at exit is written then.
    static std::shared_ptr<RecordFile> open(const Options& options, const Origin& origin,
                                            diag::Subject subject);
    RecordFile(Options options, const Origin& origin, diag::Subject subject);
    ~RecordFile();

    /// Adds a line to `lines`. `members` are those of a JSON object, without its braces.
    void format(std::string& lines, std::string_view members) const;
    /// `weight` is what the records count for in the buffer. False, with none of them taken, if
    /// that is full and cannot be written.
    [[nodiscard]] bool add(std::string_view lines, uint64_t weight);
    [[nodiscard]] bool add_record(std::string_view members);
    /// False if some lines had to stay in the buffer.
    bool flush();
    void finish();

private:
    void begin_file();
    void write_some();
    bool write_buffer();

    const Options options_;
    const diag::Subject subject_;
    const uint32_t epoch_;
    std::string line_start_;
    std::string path_start_;

    std::mutex mutex_;
    std::string buffer_;
    uint64_t weight_ = 0;
    std::string obstacle_;  ///< Why the last write failed; empty if it did not.
    Fd file_;
    std::string path_;
    uint64_t file_bytes_ = 0;
    uint64_t file_stamp_ = 0;
    Time file_begun_{};
};

}  // namespace softdpu::doca::telemetry
