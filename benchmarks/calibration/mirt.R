# Rscript mirt.R FOLDER MODEL WITH_ERRORS
suppressMessages(library(mirt))
arguments <- commandArgs(TRUE)
for (file in list.files(arguments[1], "responses", full.names = TRUE)) {
  with_errors <- as.logical(arguments[3])
  fit <- mirt(read.csv(file), 1, arguments[2], SE = with_errors, verbose = FALSE)
  write.csv(coef(fit, simplify = TRUE)$items, sub("responses", "bank", file))
  if (with_errors) write.csv(vcov(fit), sub("responses", "vcov", file))
}
