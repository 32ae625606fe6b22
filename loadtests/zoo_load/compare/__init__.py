"""Edge against cloud: the same inputs, sent three ways over links of chosen speed."""
