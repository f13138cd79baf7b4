# Writes the source file for outbox_embed().
list(SORT FILES)
set(entries "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${FOLDER} ${path})
  file(READ ${path} content)
  string(APPEND entries "      EmbeddedFile{\"${name}\", R\"embedded(${content})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include <array>

#include \"core/embedded.h\"

namespace outbox {
std::span<const EmbeddedFile> ${FUNCTION}() {
  using namespace std::string_view_literals;
  static constexpr std::array files{
${entries}  };
  return files;
}
}  // namespace outbox
")
