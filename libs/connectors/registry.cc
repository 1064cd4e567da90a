#include "connectors/connector.h"
#include "connectors/file/file.h"
#include "formats/csv/decoder.h"
#include "formats/packed.h"

namespace penstock::connectors {

const SourceConnector& source_of(const v1::Connection& /*connection*/) {
  return file::source_connector();
}
const TargetConnector& target_of(const v1::Connection& /*connection*/) {
  return file::target_connector();
}

Result<void> check_ends(const v1::Connection& connection, const config::Place& place) {
  if (!connection.source().has_file())
    return (place / "source")
        .error("the connection needs a source")
        .hint("such as `source: {file: {path: in.csv}}`");
  if (!connection.target().has_file())
    return (place / "target")
        .error("the connection needs a target")
        .hint("such as `target: {file: {path: out.csv}}`");
  TRY(source_of(connection).check(connection, place));
  return target_of(connection).check(connection, place);
}

std::unique_ptr<formats::Decoder> make_decoder(const v1::Input& input) {
  if (!input.has_csv()) return formats::make_packed_decoder(input.columns_size());
  return formats::csv::make_decoder(file::dialect_of(input), input.columns_size(),
                                    input.csv().most_cells());
}

}  // namespace penstock::connectors
