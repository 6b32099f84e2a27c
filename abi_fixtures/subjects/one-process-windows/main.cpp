// The same engine for Windows. It is its own build command too, since under Wine the compiler is a Linux program.
#include "../one-process/engine.hpp"

namespace {

// No job object holds a Linux program, so this one ends with its parent. Nor can it write to a pipe of Windows.
int build() {
  const int status = swg_run_on_linux(R"(exec setpriv --pdeathsig TERM sh -c '
    { test -f build-tree/build.ninja || cmake -S project --preset specimen; } &&
    exec ninja -C build-tree specimen' >build-tree/log 2>&1)");
  FILE* log = fopen("build-tree/log", "r");
  for (int letter = 0; log != nullptr && (letter = getc(log)) != EOF;) putchar(letter);
  return status;
}

}  // namespace

int main(int count, char** words) {
  if (count > 1 && std::string_view(words[1]) == "--build") return build();
  constexpr std::array<const char*, 3> command{"engine.exe", "--build", nullptr};
  if (!swg_open_channel()) return fputs("only swapgate can start this program\n", stderr), 2;
  CreateDirectoryW(L"project", nullptr);
  return one_process::Engine("build-tree/output/specimen.dll", command.data()).serve();
}
