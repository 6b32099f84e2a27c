#include <sys/syscall.h>

#include <cerrno>

#include "system/packages.hpp"
#include "workshop.hpp"

namespace swapgate::harness {
namespace {

using ::testing::ContainsRegex;

TEST(Packages, AreThoseOfTheDistribution) {
  const auto advice = [](std::string_view os_release) {
    return Distribution(os_release).how_to_install({Software::gold, Software::ninja});
  };
  EXPECT_EQ(advice("ID=debian\nVERSION_CODENAME=bookworm\n"), "apt-get install binutils ninja-build");
  EXPECT_EQ(advice("ID=debian\r\nVERSION_CODENAME=trixie\r\n"), "apt-get install binutils-gold ninja-build");
  EXPECT_EQ(advice("ID=linuxmint\nID_LIKE=\"ubuntu debian\"\nUBUNTU_CODENAME=noble"),
            "apt-get install binutils ninja-build");
  EXPECT_EQ(advice("VERSION_ID=42\nID=fedora"), "dnf install binutils-gold ninja-build");
  EXPECT_EQ(advice("ID='manjaro'\nID_LIKE='arch'"), "pacman -S binutils ninja");
  EXPECT_EQ(advice("#ID=debian\nID=nixos"), "install the linker gold, and install Ninja");
}

class Doctor : public Workshop {
 protected:
  // It has a stand-in for each slow tool that these tests are not about.
  void SetUp() override {
    shell(
        "mkdir bin; for tool in clang-19 dotnet gdb node rustc wine x86_64-w64-mingw32-g++-posix zig; do "
        "ln -s /bin/echo bin/$tool; done");
    environment = {"XDG_CACHE_HOME=" + scratch.path().native(), "WINELOADER=/nonexistent",
                   concat("PATH=", (scratch / "bin").native(), ":", std::getenv("PATH"))};
  }

  void put_on_path(const std::string& name, const std::string& script) {
    fs::permissions(scratch.write("bin/" + name, "#!/bin/sh\n" + script), fs::perms::owner_all);
  }

  int run_under(Words wrapper) {
    os::Command doctor = command({"doctor"});
    doctor.arguments.insert(doctor.arguments.begin(), wrapper.begin(), wrapper.end());
    const Finished finished = run_to_end(doctor);
    output = finished.output;
    return finished.exit.code;
  }
};

TEST_F(Doctor, AdvisesOnlyPackagesThatAreNotInstalled) {
  if (Distribution::of_this_machine().packages_of(Software::mold).empty()) GTEST_SKIP() << "an unknown distribution";
  for (const char* manager : {"dpkg-query", "rpm", "pacman"})
    put_on_path(manager, R"(case "$*" in *" mold") exit 1 ;; *) echo installed ;; esac)");
  for (const char* linker : {"ld.mold", "ld.lld"}) put_on_path(linker, "echo it is broken; exit 1");
  environment.emplace_back("CC=gcc");
  EXPECT_EQ(run({"doctor"}), 0) << output;
  EXPECT_THAT(output, ContainsRegex("optional the linker mold\n[^\n]*are skipped\n[^\n]*(install|-S) mold\n"));
  EXPECT_THAT(output, AllOf(HasSubstr("optional the linker lld"), HasSubstr("it is broken"),
                            Not(ContainsRegex("(install|-S) lld"))));
}

TEST_F(Doctor, FailsWithoutWhatIsRequired) {
  environment.emplace_back("CC=no-such-compiler");
  environment.front() = "XDG_CACHE_HOME=/dev/null";
  EXPECT_EQ(run({"doctor"}), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("MISSING  a C compiler"), HasSubstr("no-such-compiler"),
                            HasSubstr("MISSING  running code from the cache folder")));
}

TEST_F(Doctor, TriesTheRightsThatAContainerTakesAway) {
  const auto without = [](long call) { return Words{WITHOUT_CALL, concat(call), concat(EPERM)}; };
  Words container = without(SYS_ptrace);
  for (const long call : {SYS_process_vm_readv, SYS_personality})
    std::ranges::copy(without(call), std::back_inserter(container));
  EXPECT_EQ(run_under(container), 2) << output;
  EXPECT_THAT(output,
              AllOf(HasSubstr("BLOCKED  ptrace"), HasSubstr("BLOCKED  LeakSanitizer"),
                    HasSubstr("optional the system call process_vm_readv"),
                    HasSubstr("optional turning address randomisation off"), HasSubstr("ok       reading the memory"),
                    HasSubstr("ok       UndefinedBehaviorSanitizer")));
}

TEST_F(Doctor, SaysWhyASanitizerCannotStart) {
  EXPECT_EQ(run_under({"sh", "-c", R"(ulimit -v 8000000; exec "$@")", "sh"}), 2) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("BLOCKED  AddressSanitizer"), HasSubstr("ulimit -v unlimited")));
}

}  // namespace
}  // namespace swapgate::harness
