// Reads the stream of types, and the stream of ids, which says where each type is defined.
#include <llvm/DebugInfo/CodeView/CVTypeVisitor.h>
#include <llvm/DebugInfo/CodeView/TypeDeserializer.h>
#include <llvm/DebugInfo/PDB/Native/PDBStringTable.h>
#include <llvm/DebugInfo/PDB/Native/TpiStream.h>

#include "debug_info/pdb/converter/reading.hpp"

namespace swapgate::harness::pdb {
namespace {

namespace cv = llvm::codeview;

template <class Record>
Record decode_type(cv::CVType raw) {
  Record record(static_cast<cv::TypeRecordKind>(raw.kind()));
  require(cv::TypeDeserializer::deserializeAs(raw, record));
  return record;
}

// The records of one stream, by index.
class TypeRecords {
 public:
  explicit TypeRecords(llvm::pdb::TpiStream& stream) {
    bool is_damaged = false;
    for (const cv::CVType& each : stream.types(&is_damaged)) all.push_back(each);
    if (is_damaged || all.size() != stream.getNumTypeRecords()) give_up("a stream of types is damaged");
  }

  template <class Record>
  [[nodiscard]] Record decode(cv::TypeIndex index, cv::TypeLeafKind kind) const {
    if (!has(index, kind)) give_up("a type refers to a record of the wrong kind");
    return decode_type<Record>(all[index.toArrayIndex()]);
  }
  [[nodiscard]] bool has(cv::TypeIndex index, cv::TypeLeafKind kind) const {
    return !index.isSimple() && index.toArrayIndex() < all.size() && all[index.toArrayIndex()].kind() == kind;
  }

  std::vector<cv::CVType> all;
};

// Gathers the members, bases, methods or enumerators of one type.
class FieldCollector final : public cv::TypeVisitorCallbacks {
 public:
  FieldCollector(const TypeRecords& records, Type& type) : records_(records), type_(type) {}

  // A long list goes on in an earlier record.
  void collect(cv::TypeIndex list) {
    while (!list.isNoneType()) {
      rest_ = cv::TypeIndex::None();
      require(cv::visitMemberRecordStream(records_.decode<cv::FieldListRecord>(list, cv::LF_FIELDLIST).Data, *this));
      if (rest_ >= list) give_up("a list of members is made of itself");
      list = rest_;
    }
  }

  using TypeVisitorCallbacks::visitKnownMember;

  llvm::Error visitUnknownMember(cv::CVMemberRecord& /*raw*/) override {
    type_.is_known = false;
    return llvm::Error::success();
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*raw*/, cv::ListContinuationRecord& list) override {
    rest_ = list.ContinuationIndex;
    return llvm::Error::success();
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*raw*/, cv::DataMemberRecord& member) override {
    Part part{{.type = member.Type.getIndex(), .value = 8 * member.FieldOffset}, member.Name.str()};
    part.is_public = member.getAccess() == cv::MemberAccess::Public;
    return add(std::move(part));
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*raw*/, cv::VFPtrRecord& /*pointer*/) override {
    type_.has_vtable = true;
    return add({{.type = cv::TypeIndex::VoidPointer64().getIndex()}, std::string(vtable_slot_name)});
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*raw*/, cv::BaseClassRecord& base) override {
    return add({{.kind = PartKind::base, .type = base.Type.getIndex(), .value = 8 * base.Offset}});
  }

  // Its value is first the offset of the pointer to the table of virtual bases.
  llvm::Error visitKnownMember(cv::CVMemberRecord& raw, cv::VirtualBaseClassRecord& base) override {
    Part part{{.kind = PartKind::virtual_base, .type = base.BaseType.getIndex(), .value = 8 * base.VBPtrOffset}};
    part.is_indirect = raw.Kind == cv::LF_IVBCLASS;
    return add(std::move(part));
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*raw*/, cv::EnumeratorRecord& each) override {
    const llvm::APSInt value = each.Value.extOrTrunc(64);
    return add({{.kind = PartKind::enumerator, .value = value.getZExtValue()}, each.Name.str()});
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*raw*/, cv::OneMethodRecord& method) override {
    return add(part_for(method, method.Name));
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*raw*/, cv::OverloadedMethodRecord& overloads) override {
    const auto list = records_.decode<cv::MethodOverloadListRecord>(overloads.MethodList, cv::LF_METHODLIST);
    for (const cv::OneMethodRecord& method : list.Methods) type_.parts.push_back(part_for(method, overloads.Name));
    return llvm::Error::success();
  }

 private:
  static Part part_for(const cv::OneMethodRecord& method, llvm::StringRef name) {
    const PartKind kind = method.Attrs.isVirtual() ? PartKind::virtual_function : PartKind::method;
    Part part{{.kind = kind, .type = method.Type.getIndex()}, name.str()};
    part.is_generated = (method.getOptions() & cv::MethodOptions::CompilerGenerated) != cv::MethodOptions::None;
    part.has_stated_index = method.isIntroducingVirtual() && method.VFTableOffset >= 0;
    if (part.has_stated_index) part.value = static_cast<std::uint64_t>(method.VFTableOffset) / 8;
    return part;
  }

  llvm::Error add(Part part) {
    type_.parts.push_back(std::move(part));
    return llvm::Error::success();
  }

  const TypeRecords& records_;
  Type& type_;
  cv::TypeIndex rest_;
};

Type tagged_type(const TypeRecords& records, const cv::TagRecord& tag, TypeFacts facts) {
  Type type{facts, plain_type_name(tag.Name.str()), tag.UniqueName.str()};
  type.is_known = true;
  type.is_only_declared = tag.isForwardRef();
  type.is_union = tag.Kind == cv::TypeRecordKind::Union;
  type.has_special_functions = (tag.Options & cv::ClassOptions::HasConstructorOrDestructor) != cv::ClassOptions::None;
  // Where C++ has a mangled name, Rust has a hash.
  type.is_rust =
      tag.UniqueName.size() > 16 && tag.UniqueName.find_first_not_of("0123456789abcdef") == llvm::StringRef::npos;
  if (!type.is_only_declared) FieldCollector(records, type).collect(tag.FieldList);
  return type;
}

Type pointer_type(const cv::PointerRecord& pointer) {
  Type type{{.size = pointer.getSize(),
             .inner = pointer.ReferentType.getIndex(),
             .shape = pointer.isPointerToMember() ? Shape::member_pointer : Shape::pointer,
             .is_known = true,
             .is_plain_pointer = pointer.getMode() == cv::PointerMode::Pointer}};
  type.is_constant = pointer.isConst();
  type.is_volatile = pointer.isVolatile();
  type.is_rvalue_reference = pointer.getMode() == cv::PointerMode::RValueReference;
  if (pointer.isLValueReferenceThisPtr()) type.reference_qualifier = "&";
  if (pointer.isRValueReferenceThisPtr()) type.reference_qualifier = "&&";
  if (pointer.MemberInfo) type.owner = pointer.MemberInfo->ContainingType.getIndex();
  if (type.shape == Shape::pointer) type.size = 8;  // Some compilers leave it 0.
  return type;
}

Type function_type(const TypeRecords& records, cv::TypeIndex result, cv::TypeIndex self, cv::TypeIndex arguments) {
  Type type{{.inner = result.getIndex(), .shape = Shape::function, .is_known = true}};
  if (!self.isNoneType()) type.parts.push_back({{.kind = PartKind::implicit_parameter, .type = self.getIndex()}});
  for (const cv::TypeIndex each : records.decode<cv::ArgListRecord>(arguments, cv::LF_ARGLIST).ArgIndices) {
    type.parts.push_back(
        {{.kind = each.isNoneType() ? PartKind::ellipsis : PartKind::parameter, .type = each.getIndex()}});
  }
  return type;
}

Type type_from(const TypeRecords& records, const cv::CVType& raw) {
  Type type;
  switch (raw.kind()) {
    case cv::LF_MODIFIER: {
      const auto modifier = decode_type<cv::ModifierRecord>(raw);
      type.stands_for = modifier.ModifiedType.getIndex();
      type.is_constant = (modifier.Modifiers & cv::ModifierOptions::Const) != cv::ModifierOptions::None;
      type.is_volatile = (modifier.Modifiers & cv::ModifierOptions::Volatile) != cv::ModifierOptions::None;
      return type;
    }
    case cv::LF_BITFIELD: {
      const auto field = decode_type<cv::BitFieldRecord>(raw);
      type.stands_for = field.Type.getIndex();
      type.bit_offset = field.BitOffset;
      type.bit_size = field.BitSize;
      return type;
    }
    case cv::LF_POINTER: return pointer_type(decode_type<cv::PointerRecord>(raw));
    case cv::LF_ARRAY: {
      const auto array = decode_type<cv::ArrayRecord>(raw);
      return {{.size = array.Size, .inner = array.ElementType.getIndex(), .shape = Shape::array, .is_known = true}};
    }
    case cv::LF_CLASS:
    case cv::LF_STRUCTURE:
    case cv::LF_INTERFACE: {
      const auto record = decode_type<cv::ClassRecord>(raw);
      return tagged_type(records, record, {.size = record.Size, .shape = Shape::record});
    }
    case cv::LF_UNION: {
      const auto record = decode_type<cv::UnionRecord>(raw);
      return tagged_type(records, record, {.size = record.Size, .shape = Shape::record});
    }
    case cv::LF_ENUM: {
      const auto record = decode_type<cv::EnumRecord>(raw);
      return tagged_type(records, record, {.inner = record.UnderlyingType.getIndex(), .shape = Shape::enumeration});
    }
    case cv::LF_PROCEDURE: {
      const auto function = decode_type<cv::ProcedureRecord>(raw);
      return function_type(records, function.ReturnType, cv::TypeIndex::None(), function.ArgumentList);
    }
    case cv::LF_MFUNCTION: {
      const auto method = decode_type<cv::MemberFunctionRecord>(raw);
      return function_type(records, method.ReturnType, method.ThisType, method.ArgumentList);
    }
    default: return type;
  }
}

void place_type(Program& program, cv::TypeIndex index, llvm::StringRef file, std::uint32_t line) {
  if (index.getIndex() >= program.types.size() || line == 0) return;
  program.types[index.getIndex()].file = with_slashes(file);
  program.types[index.getIndex()].line = line;
}

// Microsoft's linker moves the names of the files into the table of strings, and LLD leaves them in the stream.
void read_ids(llvm::pdb::PDBFile& file, Program& program) {
  const TypeRecords ids(require(file.getPDBIpiStream()));
  const auto text_of = [&](cv::TypeIndex id) {
    return ids.has(id, cv::LF_STRING_ID) ? ids.decode<cv::StringIdRecord>(id, cv::LF_STRING_ID).String : "";
  };
  for (const cv::CVType& raw : ids.all) {
    if (raw.kind() == cv::LF_UDT_SRC_LINE) {
      const auto place = decode_type<cv::UdtSourceLineRecord>(raw);
      place_type(program, place.UDT, text_of(place.SourceFile), place.LineNumber);
    } else if (raw.kind() == cv::LF_UDT_MOD_SRC_LINE) {
      const auto place = decode_type<cv::UdtModSourceLineRecord>(raw);
      const llvm::StringRef name = require(require(file.getStringTable()).getStringForID(place.SourceFile.getIndex()));
      place_type(program, place.UDT, name, place.LineNumber);
    } else if (raw.kind() == cv::LF_BUILDINFO) {
      const auto build = decode_type<cv::BuildInfoRecord>(raw);
      if (!build.ArgIndices.empty()) program.folders.insert(with_slashes(text_of(build.ArgIndices.front())));
    }
  }
}

}  // namespace

void read_types(llvm::pdb::PDBFile& file, Program& program) {
  program.types = built_in_types();
  if (!file.hasPDBTpiStream()) return;
  const TypeRecords records(require(file.getPDBTpiStream()));
  program.types.reserve(program.types.size() + records.all.size());
  for (const cv::CVType& raw : records.all) program.types.push_back(type_from(records, raw));
  if (file.hasPDBIpiStream()) read_ids(file, program);
}

}  // namespace swapgate::harness::pdb
