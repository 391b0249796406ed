"""Lesson 26."""
