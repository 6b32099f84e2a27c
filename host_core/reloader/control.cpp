#include "reloader/control.hpp"

#include <cstring>

namespace swapgate::control {
namespace {

// It has no padding, so that a packet holds no stray byte.
struct Header {
  std::uint64_t ticket;
  std::uint64_t generation;
  std::uint64_t count;
  Kind kind;
  Verdict verdict;
  Step step;
  Failure code;
  Topic topic;
  Reason reason;
  std::uint8_t may_start_threads;
  std::uint8_t may_create_thread_keys;
};
static_assert(sizeof(Header) + text_limit_bytes == packet_limit_bytes);

bool is_known(Kind kind) {
  switch (kind) {
    case Kind::start:
    case Kind::recover:
    case Kind::rehearse:
    case Kind::swap:
    case Kind::checkpoint:
    case Kind::step:
    case Kind::pause:
    case Kind::resume:
    case Kind::ask:
    case Kind::stop:
    case Kind::done:
    case Kind::notice:
    case Kind::failing: return true;
  }
  return false;
}

bool is_in_range(const Header& header) {
  const auto have_names = [](auto... values) { return (!name_of(values).empty() && ...); };
  return is_known(header.kind) && have_names(header.verdict, header.step, header.code, header.topic, header.reason) &&
         header.may_start_threads <= 1 && header.may_create_thread_keys <= 1;
}

}  // namespace

std::string encode(const Message& message) {
  const Header header{.ticket = message.ticket,
                      .generation = message.generation,
                      .count = message.count,
                      .kind = message.kind,
                      .verdict = message.verdict,
                      .step = message.step,
                      .code = message.code,
                      .topic = message.topic,
                      .reason = message.reason,
                      .may_start_threads = message.may_start_threads,
                      .may_create_thread_keys = message.may_create_thread_keys};
  std::string packet(reinterpret_cast<const char*>(&header), sizeof header);
  return packet.append(message.text, 0, text_limit_bytes);
}

Result<Message> decode(std::string_view packet) {
  Header header{};
  if (packet.size() < sizeof header || packet.size() > packet_limit_bytes) {
    return fail(Failure::damaged, "a control message has ", packet.size(), " bytes");
  }
  std::memcpy(&header, packet.data(), sizeof header);
  if (!is_in_range(header)) return fail(Failure::damaged, "a control message has a field out of range");
  return Message{.kind = header.kind,
                 .ticket = header.ticket,
                 .generation = header.generation,
                 .count = header.count,
                 .verdict = header.verdict,
                 .step = header.step,
                 .code = header.code,
                 .topic = header.topic,
                 .reason = header.reason,
                 .may_start_threads = header.may_start_threads != 0,
                 .may_create_thread_keys = header.may_create_thread_keys != 0,
                 .text = std::string(packet.substr(sizeof header))};
}

}  // namespace swapgate::control
