// A submitted mail, or one of its parts: what MIME calls an entity.
//
// GMime reads each one's headers and decodes its content. The parts are cut out here, because GMime's parser
// passes over lines that it can't read, and doesn't give an attached mail's own bytes. All that can fail
// throws Error(bad_input), naming the entity.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "smtp/gmime.h"

namespace outbox::smtp {

class Entity {
 public:
  // The whole mail. `source` must outlive it and its parts. As with sendmail, the body begins at the first
  // line that is no header.
  explicit Entity(std::string_view source);

  // "the mail" or "part 1.2", for errors.
  std::string place() const;
  std::string place_of(std::string_view header) const;
  bool is_whole_mail() const { return number_.empty(); }

  // Unfolded and in UTF-8, but with encoded words still encoded.
  const Headers& headers() const { return headers_; }
  // For one that may come only once, or be repeated exactly.
  std::optional<std::string> single_header(std::string_view name) const;

  // In lower case: "text/plain".
  const std::string& type() const { return type_; }
  // With its parameters, but for the file's name.
  std::string type_with_parameters() const;
  std::string parameter(const char* name) const;
  // In lower case. These three are empty if it has none.
  const std::string& disposition() const { return disposition_; }
  const std::string& filename() const { return filename_; }
  std::string content_id() const;

  // Without its transfer encoding. Line breaks that aren't encoded are CRLF, as they are on the wire.
  std::string content() const;
  // Whether its line breaks travel as such, so that the reader's system gives them its own form.
  bool travels_as_lines() const;

  // Of a multipart; at least one.
  std::vector<Entity> parts() const;

 private:
  Entity(std::string_view source, std::string number, const char* default_type);

  void read_headers(std::string_view head);
  void read_type(const char* default_type);
  std::string name_in(GMimeParamList* parameters, const char* name, std::string_view header) const;
  GMimeContentEncoding transfer_encoding() const;

  std::string number_;
  Headers headers_;
  std::string_view body_;
  Ref<GMimeContentType> content_type_ = own<GMimeContentType>(nullptr);
  std::string type_;
  std::string disposition_;
  std::string filename_;
};

}  // namespace outbox::smtp
