SELECT round, turn, subject, question, answer, weight, reasons, ruling
FROM {scope}.suspects
ORDER BY
    {changed_first} AND ruling IN (
        SELECT ruling FROM internal.opinions JOIN internal.rulings USING (ruling)
        WHERE opinions.answer <> rulings.answer
    ) DESC,
    weight DESC, folder, seq
LIMIT {count}
