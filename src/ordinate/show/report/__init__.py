"""What reports and slides say around their maps: the finding, what the axes show, what moved, and tables."""
