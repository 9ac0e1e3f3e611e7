"""The programs that ctreg is compared with. They import nothing of ctreg, so that they run in any environment."""
