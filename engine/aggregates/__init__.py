"""Plot data of bounded size: histograms, scatterplot layers and medians."""
