from scipy import stats

heavy = stats.t(3)
skewed = stats.skewnorm(4)
