#include <sys/stat.h>

#include "engine.hpp"

int main() {
  constexpr std::array<const char*, 4> build{
      "sh", "-c",
      "{ test -f build-tree/build.ninja || cmake -S project --preset specimen; } && "
      "exec cmake --build build-tree --target specimen",
      nullptr};
  if (!swg_open_channel()) return fputs("only swapgate can start this program\n", stderr), 2;
  mkdir("project", 0777);
  return one_process::Engine("build-tree/output/libspecimen.so", build.data()).serve();
}
