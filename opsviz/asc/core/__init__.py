"""The chip: memory, pipes, the scalar cache, races and the launch. Nothing here knows a call.

A rule's comment names its page in Huawei's Ascend C manual.
"""
