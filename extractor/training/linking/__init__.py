"""Training the line sorter and the linker on whole labelled reports."""
