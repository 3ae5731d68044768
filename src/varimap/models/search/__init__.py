"""A search among linear models of transformed features (Xie et al., HPDC 2017, section 4)."""
