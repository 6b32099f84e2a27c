// A channel is a named pipe. A pipe cannot be waited on, but a read from it can, so one is kept under way.
#include <algorithm>
#include <atomic>
#include <list>

#include "passed_handles.hpp"
#include "support/os/mutex.hpp"
#include "support/os/process.hpp"

namespace swapgate::os {
namespace {

constexpr DWORD pipe_room_bytes = 256U << 10U;
constexpr DWORD read_limit_bytes = 64U << 10U;
constexpr std::size_t waiting_writes_limit = 64;

class Channel final : public SystemObject {
 public:
  Channel(NativeHandle pipe, bool has_packets) : SystemObject(std::move(pipe)), has_packets_(has_packets) {}

  ~Channel() override {
    if (is_reading_) cancel_and_wait(native(), read_);
    for (Write& write : writes_) cancel_and_wait(native(), write.operation);
  }

  HANDLE prepare_wait() override {
    const std::scoped_lock lock(read_mutex_);
    if (has_news()) ::SetEvent(ready_.get());
    return ready_.get();
  }

  std::optional<std::size_t> take(std::span<char> buffer) {
    const std::scoped_lock lock(read_mutex_);
    if (!has_news()) return std::nullopt;
    const std::size_t size = unread_.copy(buffer.data(), buffer.size());
    unread_.remove_prefix(has_packets_ ? unread_.size() : size);
    return size;
  }

  void stop() {
    const std::scoped_lock lock(read_mutex_);
    is_stopped_ = true;
    ::SetEvent(ready_.get());
  }

  Result<> write_and_wait(std::string_view bytes) {
    const std::scoped_lock lock(waiting_writer_mutex_);
    OVERLAPPED operation{};
    operation.hEvent = written_.get();
    DWORD size = 0;
    if (written_ && begin_write(bytes, operation) && ::GetOverlappedResult(native(), &operation, &size, TRUE))
      return {};
    return failure("send on", "a channel");
  }

  // The system finishes the write once the pipe has room.
  Result<> write_later(std::string_view bytes) {
    const std::scoped_lock lock(write_mutex_);
    writes_.remove_if([](const Write& write) { return HasOverlappedIoCompleted(&write.operation); });
    if (writes_.size() >= waiting_writes_limit) return fail(Failure::system, "cannot send on a channel: it is full");
    Write& write = writes_.emplace_back(Write{.bytes = std::string(bytes)});
    if (begin_write(write.bytes, write.operation)) return {};
    auto error = failure("send on", "a channel");
    writes_.pop_back();
    return error;
  }

 private:
  struct Write {
    OVERLAPPED operation{};
    std::string bytes;
  };

  bool begin_write(std::string_view bytes, OVERLAPPED& operation) const {
    return ::WriteFile(native(), bytes.data(), static_cast<DWORD>(bytes.size()), nullptr, &operation) ||
           ::GetLastError() == ERROR_IO_PENDING;
  }

  // Whether there are bytes, or the end. If not, a read is under way.
  bool has_news() {
    while (unread_.empty() && !has_ended_) {
      if (!is_reading_) begin_read();
      if (is_reading_ && !finish_read()) return is_stopped_;
    }
    return true;
  }

  void begin_read() {
    read_ = {};
    read_.hEvent = ready_.get();
    is_reading_ = ready_ && (::ReadFile(native(), buffer_.data(), read_limit_bytes, nullptr, &read_) ||
                             ::GetLastError() == ERROR_IO_PENDING || ::GetLastError() == ERROR_MORE_DATA);
    has_ended_ = !is_reading_;
  }

  bool finish_read() {
    DWORD size = 0;
    const bool succeeded = ::GetOverlappedResult(native(), &read_, &size, FALSE) || ::GetLastError() == ERROR_MORE_DATA;
    if (!succeeded && ::GetLastError() == ERROR_IO_INCOMPLETE) return false;
    is_reading_ = false;
    has_ended_ = !succeeded;
    if (succeeded) unread_ = {buffer_.data(), size};
    return true;
  }

  bool has_packets_;
  NativeHandle ready_ = make_event();
  Mutex read_mutex_;
  OVERLAPPED read_{};
  std::vector<char> buffer_ = std::vector<char>(read_limit_bytes);
  std::string_view unread_;
  bool is_reading_ = false;
  bool has_ended_ = false;
  bool is_stopped_ = false;
  Mutex waiting_writer_mutex_;
  NativeHandle written_ = make_event();
  Mutex write_mutex_;
  std::list<Write> writes_;
};

// The pipe has one instance, so if another process came first, this fails.
Result<Ends> pipe_pair(bool has_packets) {
  static std::atomic<unsigned> serial;
  const std::wstring name =
      wide(concat(R"(\\.\pipe\swapgate-)", ::GetCurrentProcessId(), "-", ::GetTickCount64(), "-", ++serial));
  const DWORD type = has_packets ? PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE : PIPE_TYPE_BYTE;
  NativeHandle ours = own_native(
      ::CreateNamedPipeW(name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                         type | PIPE_REJECT_REMOTE_CLIENTS, 1, pipe_room_bytes, pipe_room_bytes, 0, nullptr));
  if (!ours) return failure("create", "a channel");
  // A program expects its stdout to block.
  NativeHandle theirs = own_native(::CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                                                 has_packets ? FILE_FLAG_OVERLAPPED : 0, nullptr));
  DWORD mode = has_packets ? PIPE_READMODE_MESSAGE : PIPE_READMODE_BYTE;
  if (!theirs || !::SetNamedPipeHandleState(theirs.get(), &mode, nullptr, nullptr)) return failure("open", "a channel");
  return Ends{make_object<Channel>(std::move(ours), has_packets),
              has_packets ? make_object<Channel>(std::move(theirs), true) : make_object(std::move(theirs))};
}

}  // namespace

Result<Ends> packet_channel() { return pipe_pair(true); }
Result<Ends> stream_channel() { return pipe_pair(false); }

Result<> send(Handle channel, std::string_view bytes, Blocking blocking) {
  auto& pipe = object_of<Channel>(channel);
  return blocking == Blocking::yes ? pipe.write_and_wait(bytes) : pipe.write_later(bytes);
}

Result<std::optional<std::size_t>> receive(Handle channel, std::span<char> buffer, Blocking blocking) {
  auto& pipe = object_of<Channel>(channel);
  for (;;) {
    const std::optional<std::size_t> size = pipe.take(buffer);
    if (size || blocking == Blocking::no) return size;
    if (::WaitForSingleObject(pipe.prepare_wait(), INFINITE) == WAIT_FAILED) return failure("receive on", "a channel");
  }
}

void stop_receiving(Handle channel) { object_of<Channel>(channel).stop(); }

// A pipe does not tell. Only a rehearsal asks here, and no game waits for that.
bool wait_writable(Handle /*channel*/, std::chrono::milliseconds /*timeout*/) { return true; }

std::vector<NativeHandle>& passed_handles() {
  static std::vector<NativeHandle> handles;
  return handles;
}

bool was_passed_a_packet_channel(std::size_t position) {
  return position < passed_handles().size() && ::GetFileType(passed_handles()[position].get()) == FILE_TYPE_PIPE;
}

OwnedHandle take_passed_handle(std::size_t position) {
  const bool is_channel = was_passed_a_packet_channel(position);
  NativeHandle handle = std::move(passed_handles().at(position));
  return is_channel ? make_object<Channel>(std::move(handle), true) : make_object(std::move(handle));
}

}  // namespace swapgate::os
