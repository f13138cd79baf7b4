// Columns that line up on a terminal, whatever the cells hold.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace outbox::cli {

struct Column {
  std::string title;
  // On a narrow terminal it may be cut down to this many cells, the rightmost column first; 0: never.
  std::size_t least = 0;
};

class Table {
 public:
  // With no titles there is no heading.
  explicit Table(std::vector<Column> columns);

  // One cell for each column. Cells are made printable.
  void add(std::vector<std::string> cells);

  // Nothing is cut unless a width is given.
  std::vector<std::string> lines(std::optional<std::size_t> width) const;
  // Fits COLUMNS, or else the terminal; a pipe gets every cell whole.
  void print() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace outbox::cli
