"""pyasc's calls, one file a family. A rule's comment names its page in the Ascend C manual."""
