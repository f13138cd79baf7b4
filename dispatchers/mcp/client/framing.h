// Cuts a server's output into messages: the lines of stdio, and the events of a text/event-stream. What comes
// out doesn't depend on how the bytes were divided.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/json.h"

namespace outbox::mcp_client {

class LineReader {
 public:
  struct Line {
    // Without its line feed. Of one that is too long, only the two ends.
    std::string text;
    bool too_long = false;
    bool operator==(const Line&) const = default;
  };

  explicit LineReader(std::size_t longest) : longest_(longest) {}

  // The lines that these bytes complete, but for empty ones.
  std::vector<Line> feed(std::string_view bytes);

 private:
  std::size_t longest_;
  Line line_;
};

// The caller bounds the stream's length.
class EventReader {
 public:
  // The data of the events that these bytes complete.
  std::vector<std::string> feed(std::string_view bytes);

 private:
  void end_line(std::vector<std::string>& events);

  std::string line_;
  std::string data_;
  bool first_line_ = true;
  bool after_return_ = false;
};

// The objects in a line, an event or a body: one, those of a batch, or none if it is other text.
std::vector<Json> messages_in(std::string_view text);

// The whole numbers that stand as an "id" in text that can't be parsed.
std::vector<std::int64_t> ids_in(std::string_view text);

}  // namespace outbox::mcp_client
