file(GLOB contracts CONFIGURE_DEPENDS contracts/*.cc)
# The suites on Redis and Kafka are run by tests/cluster, which starts those.
penstock_test(contracts SOURCES ${contracts} DEPS penstock::bus penstock::store
              ARGUMENTS --gtest_filter=-Cluster*)
