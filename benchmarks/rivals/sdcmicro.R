# sdcMicro's MDAV: Rscript sdcmicro.R IN.csv OUT.csv K [IN.csv OUT.csv K ...]
# Prints the version, and then the seconds of each job.
suppressPackageStartupMessages(library(sdcMicro))
cat(format(packageVersion("sdcMicro")), "\n")
jobs <- matrix(commandArgs(trailingOnly = TRUE), nrow = 3)
for (job in seq_len(ncol(jobs))) {
  table <- read.csv(jobs[1, job], colClasses = "numeric")
  k <- as.integer(jobs[3, job])
  time <- system.time(result <- microaggregation(table, method = "mdav", aggr = k))
  write.csv(result$mx, jobs[2, job], row.names = FALSE)
  cat(time[["elapsed"]], "\n")
}
