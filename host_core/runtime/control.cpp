#include "swapgate/control.hpp"

#include <cstring>

namespace swapgate::control {
namespace {

struct Header {
  std::uint64_t ticket, generation, count;
  Kind kind;
  Verdict verdict;
  Step step;
  Topic topic;
  Reason reason;
  std::uint8_t may_start_threads;
  std::uint16_t may_create_thread_keys;  // Wider, so that the header has no padding.
};
static_assert(sizeof(Header) + text_limit_bytes == packet_limit_bytes);

}  // namespace

std::string encode(const Message& message) {
  const Header header{message.ticket,
                      message.generation,
                      message.count,
                      message.kind,
                      message.verdict,
                      message.step,
                      message.topic,
                      message.reason,
                      message.may_start_threads,
                      message.may_create_thread_keys};
  std::string packet(reinterpret_cast<const char*>(&header), sizeof header);
  return packet.append(message.text, 0, text_limit_bytes);
}

Result<Message> decode(std::string_view packet) {
  Header header{};
  if (packet.size() < sizeof header || packet.size() > packet_limit_bytes) {
    return fail("a control message has ", packet.size(), " bytes");
  }
  std::memcpy(&header, packet.data(), sizeof header);
  if (header.kind > Kind::failing || header.verdict > Verdict::cancelled || header.step > Step::edit ||
      header.topic > Topic::command || header.reason > Reason::unnoted_extension || header.may_start_threads > 1 ||
      header.may_create_thread_keys > 1) {
    return fail("a control message has a field out of range");
  }
  return Message{header.kind,
                 header.ticket,
                 header.generation,
                 header.count,
                 header.verdict,
                 header.step,
                 header.topic,
                 header.reason,
                 header.may_start_threads != 0,
                 header.may_create_thread_keys != 0,
                 std::string(packet.substr(sizeof header))};
}

}  // namespace swapgate::control
