"""Charts of runs and of classifiers, and the HTML `pages` that hold them."""
