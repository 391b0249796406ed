"""Lesson 24."""
