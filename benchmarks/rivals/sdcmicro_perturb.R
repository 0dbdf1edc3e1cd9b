# sdcMicro's noise, PRAM and rank swapping: Rscript sdcmicro_perturb.R IN.csv REPEATS
# Prints the version, and then each method's name and median seconds.
suppressPackageStartupMessages(library(sdcMicro))
cat(format(packageVersion("sdcMicro")), "\n")
given <- commandArgs(trailingOnly = TRUE)
table <- read.csv(given[1], stringsAsFactors = TRUE)
numbers <- c("a", "b", "c", "d")
jobs <- list(
  noise = function() addNoise(table[numbers], numbers, noise = 50, method = "additive"),
  correlated_noise = function() addNoise(table[numbers], numbers, noise = 25, method = "correlated"),
  pram = function() pram(table["ward"], "ward", pd = 0.6),
  rank_swap = function() rankSwap(table["cost"], "cost", TopPercent = 0, BottomPercent = 0, P = 0.05)
)
for (name in names(jobs)) {
  seconds <- replicate(1 + as.integer(given[2]), {
    start <- Sys.time()
    jobs[[name]]()
    as.numeric(Sys.time() - start, units = "secs")
  })
  cat(name, median(seconds[-1]), "\n")
}
