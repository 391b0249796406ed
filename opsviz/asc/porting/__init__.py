"""The way to a chip: a launch as one file for Huawei's pyasc, and the Ascend C that it makes."""
