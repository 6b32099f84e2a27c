// swapgate-pdb: reads what only LLVM can, in a process of its own, since a damaged PDB can abort LLVM's readers.
//
//   swapgate-pdb tables FILE GUID AGE   writes the tables of that PDB, if it has that GUID (in hex) and that age
//   swapgate-pdb demangle               writes each line of its input as people read it
#include <llvm/ADT/StringExtras.h>
#include <llvm/DebugInfo/PDB/Native/DbiStream.h>
#include <llvm/DebugInfo/PDB/Native/InfoStream.h>
#include <llvm/Support/BinaryByteStream.h>
#include <llvm/Support/MemoryBuffer.h>
#include <sys/resource.h>

#include <cstdlib>
#include <iostream>

#include "debug_info/pdb/converter/reading.hpp"

namespace swapgate::harness::pdb {
namespace {

// A damaged file must not take the machine. A sound one needs far less.
void limit_resources(std::uint64_t file_bytes) {
  constexpr std::uint64_t megabyte = 1U << 20U;
  const rlim_t memory = (1024 * megabyte) + (64 * file_bytes);
  const rlim_t seconds = 20 + (file_bytes / megabyte);
  for (const auto& [resource, amount] : {std::pair{RLIMIT_AS, memory}, {RLIMIT_CPU, seconds}, {RLIMIT_CORE, 0}}) {
    const rlimit limit{.rlim_cur = amount, .rlim_max = amount};
    ::setrlimit(resource, &limit);  // It fails only where the limit is lower already.
  }
}

ConverterExit convert(const std::string& path, std::string_view guid, std::string_view age) {
  auto bytes = require(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path, false, false)));
  limit_resources(bytes->getBufferSize());
  llvm::BumpPtrAllocator allocator;
  llvm::pdb::PDBFile file(
      path, std::make_unique<llvm::MemoryBufferByteStream>(std::move(bytes), llvm::endianness::little), allocator);
  require(file.parseFileHeaders());
  require(file.parseStreamData());
  const llvm::pdb::InfoStream* info = &require(file.getPDBInfoStream());
  if (llvm::toHex(info->getGuid().Guid, true) != guid) return ConverterExit::other_build;
  // The age in the info stream also rises when a tool adds to the file.
  if (std::to_string(require(file.getPDBDbiStream()).getAge()) != age) return ConverterExit::other_build;
  if (llvm::is_contained(info->getFeatureSignatures(), llvm::pdb::PdbRaw_FeatureSig::MinimalDebugInfo)) {
    give_up("it was linked with /DEBUG:FASTLINK, which leaves the types in the object files; use /DEBUG:FULL");
  }
  Program program;
  read_types(file, program);
  read_symbols(file, program);
  link_definitions(program);
  complete_classes(program);
  add_template_arguments(program);
  adapt_zig_types(program);
  write_tables(program);
  std::_Exit(static_cast<int>(ConverterExit::done));  // Freeing it all would take a tenth of the time again.
}

ConverterExit demangle_lines() {
  limit_resources(0);
  for (std::string line; std::getline(std::cin, line);) std::cout << demangled(line) << '\n';
  return ConverterExit::done;
}

ConverterExit run_converter(const std::vector<std::string>& arguments) {
  if (arguments.size() == 4 && arguments[0] == "tables") return convert(arguments[1], arguments[2], arguments[3]);
  if (arguments.size() == 1 && arguments[0] == "demangle") return demangle_lines();
  std::cerr << "swapgate-pdb is started by `swapgate inspect`\n";
  return ConverterExit::bad_usage;
}

}  // namespace
}  // namespace swapgate::harness::pdb

int main(int count, char** arguments) {
  return static_cast<int>(swapgate::harness::pdb::run_converter({arguments + 1, arguments + count}));
}
