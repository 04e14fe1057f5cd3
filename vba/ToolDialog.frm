' The one dialog, for options and for progress. datasmart_xl/hosts/excel/dialogs.py lays it out.
' A control is its kind, name, left, top, width, height, text, tip and choices, and the frame that holds it.
Option Explicit

Private listeners As Collection
Private pressed As String
Private presses As Long
Private watching As Boolean
Private polling As Boolean

' Gives the name of the button pressed, then what each control holds.
Public Function Run(ByVal title As String, ByVal inWidth As Double, ByVal inHeight As Double, _
        parts As Variant, ByVal watchJob As Boolean) As Variant
    Dim answers() As Variant, i As Long
    Set listeners = New Collection
    watching = watchJob
    pressed = "cancel"
    Me.Caption = title
    Me.Width = inWidth + Me.Width - Me.InsideWidth
    Me.Height = inHeight + Me.Height - Me.InsideHeight
    For i = 1 To UBound(parts)
        AddControl parts(i)
    Next i
    Me.Show vbModal

    ReDim answers(0 To UBound(parts))
    answers(0) = pressed
    For i = 1 To UBound(parts)
        Select Case parts(i)(0)
            Case "text", "lines", "choice", "offer": answers(i) = Me.Controls(parts(i)(1)).Text
            Case "check": answers(i) = Me.Controls(parts(i)(1)).Value
        End Select
    Next i
    Set listeners = Nothing
    Run = answers
End Function

Private Sub AddControl(part As Variant)
    Dim holder As Object, added As Object, listener As DialogButton, i As Long
    If part(9) = "" Then Set holder = Me Else Set holder = Me.Controls(part(9))
    Select Case part(0)
        Case "label", "hint", "warning", "bar"
            Set added = holder.Controls.Add("Forms.Label.1", part(1))
            added.Caption = part(6)
            If part(0) = "hint" Then added.ForeColor = RGB(96, 96, 96)
            If part(0) = "warning" Then added.ForeColor = RGB(178, 24, 43)
            If part(0) = "bar" Then added.BackColor = RGB(33, 102, 172)
        Case "text", "lines"
            Set added = holder.Controls.Add("Forms.TextBox.1", part(1))
            If part(0) = "lines" Then
                added.MultiLine = True
                added.EnterKeyBehavior = True
                added.ScrollBars = fmScrollBarsVertical
            End If
            added.Text = part(6)
        Case "choice", "offer"
            Set added = holder.Controls.Add("Forms.ComboBox.1", part(1))
            If part(0) = "choice" Then added.Style = fmStyleDropDownList Else added.MatchEntry = fmMatchEntryNone
            For i = 1 To UBound(part(8))
                added.AddItem part(8)(i)
                If part(8)(i) = part(6) Then added.ListIndex = i - 1
            Next i
            If part(0) = "offer" Then added.Text = part(6)
        Case "check"
            Set added = holder.Controls.Add("Forms.CheckBox.1", part(1))
            added.Caption = part(6)
            added.Value = part(8)(1)
        Case "frame"
            Set added = holder.Controls.Add("Forms.Frame.1", part(1))
            added.Caption = ""
            added.ScrollHeight = part(8)(1)
            If part(8)(1) > part(5) Then added.ScrollBars = fmScrollBarsVertical
        Case "button"
            Set added = holder.Controls.Add("Forms.CommandButton.1", part(1))
            added.Caption = part(6)
            If part(1) = "ok" Then added.Default = True
            If part(1) = "cancel" Then added.Cancel = True
            Set listener = New DialogButton
            listener.Attach added, Me
            listeners.Add listener
    End Select
    added.Font.Name = "Tahoma"
    added.Font.Size = 8
    added.Move part(2), part(3), part(4), part(5)
    added.ControlTipText = part(7)
End Sub

Public Sub Press(ByVal buttonName As String)
    pressed = buttonName
    presses = presses + 1
    If Not watching Then Me.Hide
End Sub

Private Sub UserForm_QueryClose(Cancel As Integer, CloseMode As Integer)
    If CloseMode <> vbFormControlMenu Then Exit Sub
    Cancel = True
    Press "cancel"
End Sub

' The dialog is modal, so the workbook cannot change under the job.
Private Sub UserForm_Activate()
    Dim reply As Variant
    If polling Or Not watching Then Exit Sub
    polling = True
    On Error GoTo finish
    Do
        WaitForInput
        Ask Array("poll", presses), reply
        If reply(0) Then Exit Do
        Me.Controls("status").Caption = reply(1)
        Me.Controls("bar").Width = reply(2)
    Loop
finish:
    Me.Hide
End Sub
