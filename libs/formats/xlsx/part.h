#pragma once

#include <libxml/parser.h>
#include <zip.h>

#include <functional>
#include <optional>
#include <span>

#include "base/result.h"

namespace penstock::formats::xlsx {

// Parses one XML file of a workbook, a piece at a time. Names come without their prefixes.
class Part {
 public:
  class Attributes {
   public:
    explicit Attributes(std::span<const xmlChar*> given) : given_(given) {}
    // Empty if there is none.
    std::string_view operator[](std::string_view name) const;

   private:
    std::span<const xmlChar*> given_;
  };
  struct Handlers {
    std::function<Result<void>(std::string_view, const Attributes&)> start;
    // It gets the text since the latest start.
    std::function<Result<void>(std::string_view, std::string_view text)> end;
  };

  static Result<std::unique_ptr<Part>> open(zip_t* archive, const std::string& name,
                                            Handlers handlers);
  static Result<void> read_whole(zip_t* archive, const std::string& name, Handlers handlers);
  // False at the end.
  Result<bool> read_more();

 private:
  void note(const Result<void>& outcome);

  std::string name_;
  Handlers handlers_;
  std::unique_ptr<zip_file_t, FreeWith<zip_fclose>> file_;
  std::unique_ptr<xmlParserCtxt, FreeWith<xmlFreeParserCtxt>> parser_;
  std::string text_;
  std::optional<Error> fault_;
  uint64_t bytes_left_ = 0;
};

}  // namespace penstock::formats::xlsx
