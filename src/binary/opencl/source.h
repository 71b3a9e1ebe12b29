#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/kernel.h"

namespace gputap::binary {

struct OpenClSource {
  std::string text;
  std::string options;  // As given to clBuildProgram.
  // By the name in the #include. One that lay beside its includer has that one's folder in front.
  std::map<std::string, std::string> includes;
};

// The kernels that the source defines. A type that does not compile is opaque, with size 0.
// Runs a helper program, and throws Error if that is missing or fails.
std::vector<Kernel> opencl_kernels(const OpenClSource& source);

// The same, as a driver compiled it. `devices` has a line for each device that it was built for,
// with its macros as NAME or NAME=VALUE. A type that depends on a macro that only the driver knows,
// or on which the devices differ, is opaque too.
std::vector<Kernel> opencl_kernels(const OpenClSource& source, std::string_view devices);

// The program-scope and static variables in global memory that each kernel can reach, by its name.
// Under the empty name are all that any function reaches. Runs the helper program too.
std::map<std::string, std::vector<std::string>> opencl_variables(const OpenClSource& source);

// By the name of each kernel that the source defines. Under the empty name is what any function
// may do for a kernel that is linked with it: its one parameter stands for all. `devices` may be
// null. Runs the helper program too.
std::map<std::string, MemoryUse> opencl_memory_uses(const OpenClSource& source,
                                                    const std::string* devices);

// The headers that the text includes, directly or not, under any condition. It skips those that
// are missing, and stops at 1024 files or 64 MiB. Text that is not trusted gets only source files.
std::map<std::string, std::string> collect_includes(std::string_view text, std::string_view options,
                                                    const std::filesystem::path& working_directory,
                                                    bool is_trusted = true);

// Splits at spaces outside double quotes, and joins "-D", "X" into "-DX".
std::vector<std::string> split_options(std::string_view options);

// The folders of the -I options.
std::vector<std::filesystem::path> include_folders(std::string_view options);

// The name in each #include that the preprocessor reaches, with its macros expanded. Runs the
// helper program too.
std::vector<std::string> preprocessed_includes(std::string_view text, std::string_view options,
                                               const std::vector<std::filesystem::path>& folders);

// A type by the name that clGetKernelArgInfo gives, such as "float4*"; nothing for a typedef.
std::optional<Type> opencl_builtin_type(std::string_view name);

}  // namespace gputap::binary
