#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "core/json_input.h"
#include "core/text.h"
#include "core/text_file.h"

namespace outbox {
namespace {

// Well past what a payload may have, which SQL decides; this only protects the stack.
constexpr std::size_t kDeepestNesting = 200;
// A parsed value takes some forty times the memory of a "0,".
constexpr std::size_t kMostInputValues = 1'000'000;
// PostgreSQL writes a number out in full, so "1e4000," grows to 4 kB there.
constexpr std::size_t kLargestExponent = 4000;
constexpr std::size_t kMostExponentDigits = std::size_t{25} << 20U;

// Lets the builder see how far the library has read, which its events don't tell.
struct TrackedByte {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *at; }
  TrackedByte& operator++() {
    ++at;
    ++*count;
    return *this;
  }
  bool operator==(const TrackedByte& other) const { return at == other.at; }

  const char* at;
  std::size_t* count;
};

// Without its sign; past kLargestExponent if it is too long to read.
std::size_t exponent_of(std::string_view number) {
  const std::size_t mark = number.find_first_of("eE");
  if (mark == std::string_view::npos) return 0;
  std::size_t exponent = kLargestExponent + 1;
  std::from_chars(number.begin() + number.find_first_not_of("+-", mark + 1), number.end(), exponent);
  return exponent;
}

// Receives nlohmann/json's SAX events.
class JsonBuilder {
 public:
  using TakeItem = std::function<void(const Json&, std::size_t)>;

  // With `take_item`, the items of an outermost array go to it, and aren't kept.
  explicit JsonBuilder(std::string_view text, bool bounded = false, const TakeItem* take_item = nullptr)
      : text_(text), bounded_(bounded), take_item_(take_item) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool string(std::string& text) { return add(std::move(text)); }
  bool binary(std::vector<std::uint8_t>& /*never in JSON text*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_array() { return close(); }

  bool number_float(long double /*rounded*/, const std::string& digits) {
    if (bounded_) {
      const std::size_t exponent = exponent_of(digits);
      if (exponent > kLargestExponent) return refuse_number(read_);
      exponent_digits_ += exponent;
      if (exponent_digits_ > kMostExponentDigits) {
        return refuse(Fault::too_large, read_, "written out in full, the numbers are over 25 MiB");
      }
    }
    return add(Json::Number{digits});
  }

  bool key(std::string& name) {
    open_.back().members().emplace_back(std::move(name), nullptr);
    name_ends_.push_back(read_);
    return true;
  }

  bool end_object() {
    const Json::Object& members = open_.back().members();
    const std::size_t first = name_ends_.size() - members.size();
    std::vector<std::pair<std::string_view, std::size_t>> names;
    names.reserve(members.size());
    for (const auto& member : members) names.emplace_back(member.first, name_ends_[first + names.size()]);
    name_ends_.resize(first);
    std::sort(names.begin(), names.end());
    for (std::size_t i = 1; i < names.size(); ++i) {
      const auto& [name, end] = names[i];
      if (name != names[i - 1].first) continue;
      return refuse(
          Fault::ambiguous, end,
          fmt::format("the member {} appears twice in one object", Json(name.substr(0, 80)).dump()));
    }
    return close();
  }

  bool parse_error(std::size_t offset, const std::string& /*token*/, const std::exception& error) {
    // The library's text is "[code] parse error at line L, column C: cause; last read: 'the input'".
    const std::string_view text = error.what();
    if (text.starts_with("[json.exception.out_of_range")) return refuse_number(offset);
    const std::string_view cause = text.substr(text.find(": ") + 2, 200);
    return refuse(Fault::malformed, offset,
                  replace_all(cause.substr(0, cause.find("; last read")), "invalid literal",
                              "invalid literal (JSON has no code fences, comments, NaN or single quotes)"));
  }

  std::optional<Json> try_read() {
    // The library takes a NUL for the end of the input, and would accept what stands before it.
    if (const std::size_t nul = text_.find('\0'); nul != std::string_view::npos) {
      refuse(Fault::malformed, nul + 1, fmt::format("byte {} is NUL", nul + 1));
      return std::nullopt;
    }
    // With long double, only numbers past 1e4932 are refused as too large.
    using Library = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                         std::uint64_t, long double>;
    if (!Library::sax_parse(TrackedByte{text_.data(), &read_},
                            TrackedByte{text_.data() + text_.size(), &read_}, this)) {
      return std::nullopt;
    }
    return std::move(root_);
  }

  Json read() {
    if (auto value = try_read()) return std::move(*value);
    if (fault_ == Fault::too_large) throw UnfitJson("too large: " + problem_, true);
    if (fault_ == Fault::ambiguous) throw UnfitJson("not valid JSON: " + problem_, false);
    throw Error(Failure::bad_input, "not valid JSON: " + problem_);
  }

 private:
  enum class Fault { malformed, ambiguous, too_large };

  // `end` is the offset just past the fault.
  bool refuse(Fault fault, std::size_t end, std::string_view cause) {
    const std::string_view before = text_.substr(0, end - 1);
    fault_ = fault;
    problem_ = fmt::format("line {}, column {}: {}", std::count(before.begin(), before.end(), '\n') + 1,
                           end - (before.rfind('\n') + 1), cause);
    return false;
  }

  bool refuse_number(std::size_t end) {
    return refuse(Fault::too_large, end,
                  fmt::format("a number is out of range: the limit for an exponent is {}", kLargestExponent));
  }

  bool add(Json value) {
    if (bounded_ && ++values_ > kMostInputValues) {
      return refuse(Fault::too_large, read_, fmt::format("the limit is {} JSON values", kMostInputValues));
    }
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (!open_.back().is_array()) {
      open_.back().members().back().second = std::move(value);
    } else if (take_item_ != nullptr && open_.size() == 1) {
      (*take_item_)(value, value.is_object() || value.is_array() ? item_start_ : read_ - 1);
      values_ = exponent_digits_ = 0;
    } else {
      open_.back().push_back(std::move(value));
    }
    return true;
  }

  bool open(Json container) {
    if (open_.size() == 1) item_start_ = read_ - 1;
    open_.push_back(std::move(container));
    return open_.size() <= kDeepestNesting || refuse(Fault::malformed, read_, "its nesting is too deep");
  }

  bool close() {
    Json finished = std::move(open_.back());
    open_.pop_back();
    return add(std::move(finished));
  }

  std::string_view text_;
  bool bounded_;
  const TakeItem* take_item_;
  std::size_t read_ = 0;
  std::size_t item_start_ = 0;
  std::size_t values_ = 0;
  std::size_t exponent_digits_ = 0;
  Json root_;
  std::vector<Json> open_;
  std::vector<std::size_t> name_ends_;  // of the open objects' members
  Fault fault_ = Fault::malformed;
  std::string problem_;
};

}  // namespace

Json Json::parse(std::string_view text) {
  return JsonBuilder(text).read();
}

std::optional<Json> Json::try_parse(std::string_view text) {
  return JsonBuilder(text).try_read();
}

Json parse_json_input(std::string_view text) {
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) return JsonBuilder(text, true).read();
  const std::string decoded = decode_text_file(text, "the JSON text");
  return JsonBuilder(decoded, true).read();
}

std::optional<Json> try_parse_json_input(std::string_view text) {
  return JsonBuilder(text, true).try_read();
}

std::optional<Json> json_in_string(std::string_view field, std::string_view text) {
  if (!trim(text).starts_with('{') && !trim(text).starts_with('[')) return std::nullopt;
  try {
    return parse_json_input(text);
  } catch (const UnfitJson& error) {
    throw Error(Failure::bad_input, fmt::format("{}: {}", field, error.what()));
  } catch (const Error&) {
    return std::nullopt;
  }
}

void read_json_items(std::string_view text, const std::function<void(const Json&, std::size_t)>& take) {
  const Json root = JsonBuilder(text, true, &take).read();
  if (!root.is_array()) take(root, text.find_first_not_of(" \t\r\n"));
}

}  // namespace outbox
