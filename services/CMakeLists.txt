foreach(service scheduler extractor transformer loader notifier)
  penstock_library(${service} penstock::runtime)
endforeach()
