#include <gtest/gtest.h>

#include "binary/opencl/source.h"
#include "binary/symbolizer.h"
#include "scratch_folder.h"

namespace gputap::binary {
namespace {

TEST(Subprocess, CarriesMoreThanAPipeHolds) {
  const std::string input(1 << 20, 'x');
  const ProcessResult result = run_process({"sh", "-c", "cat; echo bad >&2; exit 3"}, input);
  EXPECT_EQ(result.output, input);
  EXPECT_EQ(result.errors, "bad\n");
  EXPECT_EQ(result.status, 3);
}

TEST(Subprocess, ReportsWhatCannotStartOrEnd) {
  EXPECT_THROW(run_process({"/no/such/program"}), Error);
  EXPECT_THROW(run_helper("no-such-helper", {}), Error);
  EXPECT_THROW(run_process({"sleep", "60"}, "", std::chrono::seconds(0)), Error);
}

// The frames of the call of puts, after `build` has made "app" from "app.cpp".
std::string frames_of_call(const std::string& build) {
  const ScratchFolder folder;
  folder.write("app.cpp", R"(extern "C" int puts(const char*);
namespace io {
inline int say(const char* text) { return puts(text) + 1; }
__attribute__((noinline)) static int greet(const char* text) { return say(text) * 3; }
}
int main(int, char** words) { return io::greet(words[0]); })");
  const std::string call = folder.shell(build + " && objdump -d app | grep 'call.*<puts'");
  Symbolizer symbolizer(folder.path("app"), "");
  EXPECT_TRUE(symbolizer.frames(0x7000'0000).empty());
  std::string text;
  for (const SourceFrame& frame : symbolizer.frames(std::stoull(call, nullptr, 16))) {
    EXPECT_EQ(frame.file, frame.line == 0 ? "" : folder.path("app.cpp"));
    text += fmt::format("{}:{} ", frame.function, frame.line);
  }
  return text;
}

TEST(Symbolizer, ListsInlinedFramesInnermostFirst) {
  const std::string separate =
      " && objcopy --only-keep-debug app app.debug && objcopy -S --add-gnu-debuglink=app.debug app";
  const std::vector<std::string> builds{"g++ -g", "g++ -g -gz -no-pie", "g++ -g -gsplit-dwarf",
                                        "clang++-22 -g"};
  for (const std::string& build : builds) {
    EXPECT_EQ(frames_of_call(build + " -O2 app.cpp -o app"), "io::say:3 io::greet:4 ") << build;
  }
  for (const char* id : {"sha1", "none"}) {
    EXPECT_EQ(
        frames_of_call(fmt::format("g++ -g -O2 -Wl,--build-id={} app.cpp -o app{}", id, separate)),
        "io::say:3 io::greet:4 ");
  }
}

TEST(Symbolizer, FallsBackOnSymbols) {
  EXPECT_EQ(frames_of_call("g++ -O2 app.cpp -o app"), "io::greet:0 ");
  EXPECT_EQ(frames_of_call("g++ -O2 -s app.cpp -o app"), "");
}

TEST(Symbolizer, RefusesAnotherFile) {
  const ScratchFolder folder;
  folder.shell("echo 'int main() {}' | g++ -xc++ - -Wl,--build-id=0x61626364 -o app");
  EXPECT_NO_THROW(Symbolizer(folder.path("app"), "abcd"));
  EXPECT_THROW(Symbolizer(folder.path("app"), "abce"), Error);
  EXPECT_THROW(Symbolizer(folder.path("gone"), ""), Error);
}

TEST(OpenClSource, NeedsNoDiskOnceIncludesAreCollected) {
  OpenClSource source{"#include <a/first.h>\nkernel void k(global const real* x, WIDE y) {}",
                      "-I \"my headers\" -D WIDE=long4 -Xclang -load -Xclang x.so -cl-nv-verbose"};
  {
    const ScratchFolder folder;
    folder.write("my headers/a/first.h", "#pragma once\n # include \"../second.h\"\r\n");
    folder.write("my headers/second.h", "#if 0\n#include <a/first.h>\n#endif\ntypedef half real;");
    source.includes = collect_includes(source.text, source.options, folder.path());
  }
  EXPECT_EQ(source.includes.size(), 2);
  const std::vector<Parameter> parameters = opencl_kernels(source).at(0).parameters;
  EXPECT_EQ(parameters.at(0).type.name, "const half*");
  EXPECT_EQ(parameters.at(0).type.element.at(0).kind, Type::Kind::floating);
  EXPECT_EQ(parameters.at(1).size, 32);
}

TEST(OpenClSource, KnowsBuiltinTypesByName) {
  EXPECT_EQ(opencl_builtin_type("unsigned int")->name, "uint");
  EXPECT_EQ(opencl_builtin_type("float3")->size, 16);
  EXPECT_EQ(opencl_builtin_type("half8*")->element.at(0).count, 8);
  EXPECT_EQ(opencl_builtin_type("uchar16")->size, 16);
  EXPECT_FALSE(opencl_builtin_type("real*"));
  EXPECT_FALSE(opencl_builtin_type("float5"));
}

}  // namespace
}  // namespace gputap::binary
