"""Files that are made from a run or a model: HTML reports, drawings and exported agents."""
