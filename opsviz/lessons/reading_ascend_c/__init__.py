"""Lesson 23."""
