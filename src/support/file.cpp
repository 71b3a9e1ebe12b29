#include "support/file.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "support/error.h"

namespace gputap {

File::File(const std::filesystem::path& path, int flags, int mode) : path_(path) {
  descriptor_ = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor_ < 0) throw SystemError(flags & O_CREAT ? "create" : "open", path);
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

uint64_t File::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw SystemError("examine", path_);
  return status.st_size;
}

size_t File::read_at(uint64_t offset, void* data, size_t size) const {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(descriptor_, static_cast<char*>(data) + done, size - done, offset + done));
    if (count < 0) throw SystemError("read", path_);
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::string File::read_to_end() const {
  std::string bytes;
  std::array<char, 16384> buffer;
  while (const ssize_t count =
             TEMP_FAILURE_RETRY(read(descriptor_, buffer.data(), buffer.size()))) {
    if (count < 0) throw SystemError("read", path_);
    bytes.append(buffer.data(), count);
  }
  return bytes;
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(descriptor_, bytes.data(), bytes.size(), offset));
    if (count < 0) throw SystemError("write", path_);
    bytes.remove_prefix(count);
    offset += count;
  }
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  // A trace can name any path, and merely opening a device or a pipe has effects.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw SystemError("open", path);
  if (!S_ISREG(status.st_mode)) throw Error("{} is not a file", path.string());
  const File file(path, O_RDONLY);
  const uint64_t size = file.size();
  if (size == 0) return;
  void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (data == MAP_FAILED) throw SystemError("map", path);
  bytes_ = {static_cast<const char*>(data), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "gputap-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw SystemError("create", name);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
  return File(path, O_RDONLY).read_to_end();
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  File(path, O_WRONLY | O_CREAT | O_TRUNC).write_at(0, bytes);
}

// The tarball's launchers run ld.so as the program, and give their own path as argv[0].
std::filesystem::path program_path() {
  return getauxval(AT_BASE) == 0 ? std::filesystem::canonical(program_invocation_name)
                                 : std::filesystem::read_symlink("/proc/self/exe");
}

std::filesystem::path library_directory() {
  return program_path().parent_path().parent_path() / "lib" / "gputap";
}

}  // namespace gputap
