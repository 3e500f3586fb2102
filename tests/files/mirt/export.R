# Writes the tables in this folder with R mirt 1.45.1, from simulated responses.
suppressMessages(library(mirt))
set.seed(1)
theta <- rnorm(1500)
score <- function(m) as.integer(cut(theta + rlogis(1500, scale = 0.6), c(-Inf, seq(-1, 1, length.out = m), Inf))) - 1L
data <- data.frame(graded = score(3), gpcm = score(3), nominal = score(2), two = score(1), four = score(1))
fit <- mirt(data, 1, c("graded", "gpcm", "nominal", "2PL", "4PL"), TOL = 0.01, verbose = FALSE)
write.csv(coef(fit, simplify = TRUE)$items, "slope_intercept.csv")
write.csv2(coef(fit, simplify = TRUE)$items, "slope_intercept_csv2.csv")
write.table(coef(fit, simplify = TRUE)$items, "slope_intercept_table.txt")
write.csv(coef(fit, simplify = TRUE, IRTpars = TRUE)$items, "irt_parameters.csv")
writeLines(format(probtrace(fit, 0.5), digits = 17), "probabilities_at_0.5.txt")
