"""What is in force at a point of a document: definitions, declarations, premises and prose."""
