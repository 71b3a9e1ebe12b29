#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace gputap {

// An owned file descriptor. Failures throw SystemError.
class File {
 public:
  File() = default;
  explicit File(int descriptor, std::filesystem::path path = {})
      : descriptor_(descriptor), path_(std::move(path)) {}
  File(const std::filesystem::path& path, int flags, int mode = 0666);
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  const std::filesystem::path& path() const { return path_; }
  explicit operator bool() const { return descriptor_ >= 0; }

  uint64_t size() const;
  // Returns fewer bytes than asked for only at the end of the file.
  size_t read_at(uint64_t offset, void* data, size_t size) const;
  std::string read_to_end() const;
  void write_at(uint64_t offset, std::string_view bytes) const;

 private:
  int descriptor_ = -1;
  std::filesystem::path path_;
};

// A whole regular file, mapped for reading.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

// A private directory that goes, with its contents, when this does.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

// This program's own path, and the folder of its libraries and helper programs.
std::filesystem::path program_path();
std::filesystem::path library_directory();

}  // namespace gputap
