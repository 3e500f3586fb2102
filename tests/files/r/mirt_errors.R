# Rscript mirt_errors.R > mirt_errors.txt
# Each way of saving a fit's standard errors, and mirt's own errors of a, b and g by the delta method.
suppressMessages(library(mirt))
section <- function(case, form) cat("===", case, form, "\n")
fits <- list(
  binary = mirt(expand.table(LSAT7), 1, c("2PL", "3PL", "2PL", "2PL", "2PL"), SE = TRUE, verbose = FALSE),
  graded = mirt(Science, "F = 1-4\nCONSTRAIN = (1-2, a1)", "graded", SE = TRUE, verbose = FALSE),
  rsm = mirt(Science, 1, "rsm", SE = TRUE, verbose = FALSE)
)
for (case in names(fits)) {
  fit <- fits[[case]]
  saved <- list(
    IRTpars = coef(fit, printSE = TRUE, IRTpars = TRUE, as.data.frame = TRUE),
    vcov = vcov(fit),
    items = coef(fit, simplify = TRUE)$items,
    mod2values = mod2values(fit)[, c("item", "class", "name", "parnum", "value")],
    one_row_SE = coef(fit, printSE = TRUE),
    data_frame_limits = coef(fit, as.data.frame = TRUE)
  )
  for (form in names(saved)) {
    section(case, form)
    write.csv(saved[[form]])
  }
  section(case, "printed_SE")
  print(coef(fit, printSE = TRUE))
  section(case, "printed_limits")
  print(coef(fit, CI = 0.9))
}
